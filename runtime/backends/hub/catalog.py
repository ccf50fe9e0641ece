"""The embedded models: where each comes from, pinned to the byte, and how it is converted."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SourceFile:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Published:
    name: str
    repository: str
    revision: str
    files: tuple[SourceFile, ...]

    @property
    def download_size(self) -> int:
        return sum(file.size for file in self.files)


@dataclass(frozen=True)
class EmbeddedModel(Published):
    architecture: str
    pre_tokenizer: str
    quantisation: str
    chat_template: str
    scripts: frozenset[str] = frozenset({"LATIN"})
    """The scripts of the languages that its publisher trained it on, as Unicode names them."""


def _chat_template(before_role: str, after_role: str, end_of_turn: str, reply_opening: str = "") -> str:
    """The publishers' own templates print the date, which would void the cached prompt prefix every day."""
    return (
        "{% for message in messages %}"
        f"{before_role}{{{{ message.role }}}}{after_role}"
        f"{{% if message.role == 'assistant' %}}{{{{ {reply_opening!r} }}}}{{% endif %}}"
        f"{{{{ message.content }}}}{{{{ {end_of_turn!r} }}}}"
        "{% endfor %}"
        f"{{% if add_generation_prompt %}}{{{{ {before_role + 'assistant' + after_role + reply_opening!r} }}}}"
        "{% endif %}"
    )


CHATML = _chat_template("<|im_start|>", "\n", "<|im_end|>\n")
CHATML_WITHOUT_THINKING = _chat_template("<|im_start|>", "\n", "<|im_end|>\n", "<think>\n\n</think>\n")
GRANITE = _chat_template("<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>\n")


def _smollm2(size: str, revision: str, quantisation: str, config: SourceFile, weights: SourceFile) -> EmbeddedModel:
    tokens = SourceFile("tokenizer.json", 2_104_556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c")
    name, repository = f"smollm2-{size.lower()}", f"HuggingFaceTB/SmolLM2-{size}-Instruct"
    return EmbeddedModel(name, repository, revision, (config, tokens, weights), "llama", "smollm", quantisation, CHATML)


_MODELS = (
    EmbeddedModel(
        name="smollm3-3b",
        repository="HuggingFaceTB/SmolLM3-3B",
        revision="fcdab600285a1a9288ed2b08a38e2499bb9cca79",
        architecture="smollm3",
        pre_tokenizer="smaug-bpe",
        quantisation="Q4_0",
        chat_template=CHATML_WITHOUT_THINKING,
        scripts=frozenset({"LATIN", "CYRILLIC", "CJK", "ARABIC"}),
        files=(
            SourceFile("config.json", 1_915, "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1"),
            SourceFile(
                "tokenizer.json", 17_208_819, "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005"
            ),
            SourceFile(
                "model-00001-of-00002.safetensors",
                4_966_315_264,
                "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
            ),
            SourceFile(
                "model-00002-of-00002.safetensors",
                1_183_919_744,
                "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
            ),
        ),
    ),
    EmbeddedModel(
        name="granite-3.3-2b",
        repository="ibm-granite/granite-3.3-2b-instruct",
        revision="707f574c62054322f6b5b04b6d075f0a8f05e0f0",
        architecture="granite",
        pre_tokenizer="refact",
        quantisation="Q4_0",
        chat_template=GRANITE,
        scripts=frozenset({"LATIN", "CJK", "HIRAGANA", "KATAKANA", "HANGUL", "ARABIC"}),
        files=(
            SourceFile("config.json", 787, "9202d328d8368958aab7dad89a8e6aa35c250b3a2eedd2d8850ee0bcceca65f6"),
            SourceFile("tokenizer.json", 3_476_578, "91168e938f05796aa6dcca7e485e4b30ab52785320c7a6391ecef86e6c84681e"),
            SourceFile(
                "model-00001-of-00002.safetensors",
                4_999_999_840,
                "12880d33c0ad4726af5cf8c07406905f9b496253c58ee46f52be8bde8ccf2254",
            ),
            SourceFile(
                "model-00002-of-00002.safetensors",
                67_121_712,
                "a8757c5bf7627933e7fddbd9bab0533491b4dc0962820e0617f356ca1a379ffa",
            ),
        ),
    ),
    _smollm2(
        "1.7B",
        "31b70e2e869a7173562077fd711b654946d38674",
        "Q4_0",
        SourceFile("config.json", 908, "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea"),
        SourceFile(
            "model.safetensors", 3_422_777_952, "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8"
        ),
    ),
    _smollm2(
        "360M",
        "a10cc1512eabd3dde888204e902eca88bddb4951",
        "Q8_0",
        SourceFile("config.json", 846, "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee"),
        SourceFile(
            "model.safetensors", 723_674_912, "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e"
        ),
    ),
    _smollm2(
        "135M",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        "Q8_0",
        SourceFile("config.json", 861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"),
        SourceFile(
            "model.safetensors", 269_060_552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"
        ),
    ),
)
CATALOG = {model.name: model for model in _MODELS}
DEFAULT_MODEL = "smollm3-3b"
