"""The public models that a fast model may start from, pinned to the byte."""

from rewright.runtime.backends.hub.catalog import Published, SourceFile

MOST_PROMPT_TOKENS = 1_536
_TOKENIZER = SourceFile("tokenizer.json", 2_424_064, "fe2ebbbbde2985be723e0ce18217853e4020c5e9d35bd07be2c27ab9d3ead57a")
_BASES = (
    Published(
        name="flan-t5-base",
        repository="google/flan-t5-base",
        revision="7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
        files=(
            SourceFile("config.json", 1_404, "7c1853dbfa0e4aac093eb109a358b6ab25fe86b7c15185a91322f0ed26f0f940"),
            _TOKENIZER,
            SourceFile(
                "model.safetensors", 990_345_061, "1dfb70afdcedceb9f9fae2f9b68e004ad934361fb35b9b2bd50b45ea90790fc8"
            ),
        ),
    ),
    Published(
        name="flan-t5-small",
        repository="google/flan-t5-small",
        revision="0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
        files=(
            SourceFile("config.json", 1_401, "439aa0fecf5a5546a1def68b1fc45e538e2c94528ce805378daf091e2bf6e4de"),
            _TOKENIZER,
            SourceFile(
                "model.safetensors", 307_867_048, "495fa51e204676f1a857a9fc13c4c89f3f5ba9f480b898cebca02add25e6d749"
            ),
        ),
    ),
)
BASES = {base.name: base for base in _BASES}
