"""Each language's closed classes of words, kept apart: "die" is an article in German, and a verb in English.

A word that is missing here counts as a content word.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from rewright.programs.text import glossary
from rewright.programs.text.glossary import word_set


@dataclass(frozen=True)
class Lexicon:
    code: str
    function_words: frozenset[str]
    negations: frozenset[str]
    fillers: frozenset[str]
    greetings: frozenset[str]
    courtesies: frozenset[str]
    """What may stand beside a greeting without turning it into a request."""


def _lexicon(code: str, *small: str, negations: str, fillers: str, greetings: str, courtesies: str) -> Lexicon:
    return Lexicon(code, word_set(*small, negations), *map(word_set, (negations, fillers, greetings, courtesies)))


ENGLISH = Lexicon(
    "en",
    glossary.FUNCTION_WORDS,
    glossary.NEGATIONS,
    glossary.FILLERS,
    glossary.THANKS_AND_GREETINGS,
    glossary.COURTESIES,
)
_SPANISH = _lexicon(
    "es",
    "él ella ellos ellas eso esto ese esa este esta esos esas estos estas allí ahí allá su sus mi mis me te yo",
    "el la los las lo le les un una de del a al en y o por para con que se es son está están hay sobre pero si",
    "qué cuál cuáles quién cómo cuándo dónde cuánto cuánta cuántos cuántas",
    negations="no nunca sin ni",
    fillers="sí vale favor",
    greetings="hola gracias adiós buenos buenas",
    courtesies="muchas días tardes noches",
)
_FRENCH = _lexicon(
    "fr",
    "il elle ils elles ça cela ce cet cette ces là son sa ses leur leurs lui je j tu vous nous on me mon ma mes y en",
    "le la les l un une de d du des et ou à au aux dans pour avec sur par se s c t est sont a ont mais si ne n",
    "que qu qui quoi quel quelle quels quelles comment quand où pourquoi combien",
    negations="pas jamais sans",
    fillers="oui",
    greetings="bonjour salut merci revoir",
    courtesies="beaucoup au",
)
_GERMAN = _lexicon(
    "de",
    "er sie es ihn ihm ihr ihre ihren ihnen sein seine seinen dort das dies diese dieser dieses davon dafür damit",
    "der die den dem des ein eine einen einem einer und oder von vom in im an am auf zu zum zur mit für bei aber",
    "ich mich mir mein meine man ist sind war hat haben kann was wer wie wo wann warum welche welcher welches",
    negations="nicht kein keine keinen nie ohne",
    fillers="ja bitte",
    greetings="hallo danke dank tschüss",
    courtesies="vielen schön sehr",
)
_PORTUGUESE = _lexicon(
    "pt",
    "ele ela eles elas isso isto esse essa este esta lá dele dela disso seu sua eu me meu minha",
    "o a os as um uma de do da dos das em no na nos nas ao e ou por para com se é são tem sobre mas",
    "que qual quais quem como quando onde quanto",
    negations="não nunca sem nem",
    fillers="sim favor",
    greetings="olá obrigado obrigada",
    courtesies="muito",
)
_ITALIAN = _lexicon(
    "it",
    "lui lei loro questo questa quello quella lì ne ci suo sua suoi sue io mi mio mia",
    "il lo la i gli le l un una di del della dei delle a al alla da in nel nella su e o per con si è sono ha ma se",
    "che chi cosa quale quali qual come quando dove quanto perché",
    negations="non mai senza",
    fillers="sì favore",
    greetings="ciao grazie",
    courtesies="mille",
)
_RUSSIAN = _lexicon(
    "ru",
    "он она оно они его её ее их ему ей им него неё нее них нём нем ней ним ними там туда тут здесь тогда",
    "это этот эта эти этого этой этом тот та те а и в во на о об у с со к по из за для про ли же я мне",
    "что кто как где когда почему какой какая какие такое",
    negations="не никогда без",
    fillers="да давай давайте пожалуйста",
    greetings="привет здравствуйте спасибо благодарю",
    courtesies="большое вам",
)
_ARMENIAN = _lexicon(
    "hy",
    "նա նրա նրան նրանք նրանց դա դրա այն այդ այս այնտեղ իսկ և է են էր մասին ինչ ով երբ որտեղ ինչու ինչպես",
    negations="ոչ չի չէ չեն առանց",
    fillers="այո խնդրում",
    greetings="բարև շնորհակալություն շնորհակալ մերսի ցտեսություն",
    courtesies="շատ եմ ձեզ",
)
_CHINESE = _lexicon(
    "zh",
    "他 她 它 们 这 那 其 此 里 儿 个 的 呢 吗 了 在 是",
    negations="不 没",
    fillers="好 请",
    greetings="谢 你好 您好 再见",
    courtesies="你 您 多",
)
_JAPANESE = _lexicon(
    "ja", "は が を に の で と か", negations="", fillers="", greetings="こんにちは ありがとう", courtesies=""
)
LEXICONS = (ENGLISH, _SPANISH, _FRENCH, _GERMAN, _PORTUGUESE, _ITALIAN, _RUSSIAN, _ARMENIAN, _CHINESE, _JAPANESE)


def lexicon_of(keys: Iterable[str]) -> Lexicon:
    """The one that knows most of a text's words, and in a tie the earliest."""
    said = set(keys)
    return max(LEXICONS, key=lambda one: len(said & one.function_words) + len(said & (one.fillers | one.greetings)))
