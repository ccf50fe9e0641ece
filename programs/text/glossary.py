"""Closed classes of English words. `lexicons` has those of other languages."""


def word_set(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).casefold().split())


DEMONSTRATIVES = word_set("this that these those such")

PERSONAL_PRONOUNS = word_set("he him his she her hers its they them their theirs")

POINTING_WORDS = (
    DEMONSTRATIVES
    | PERSONAL_PRONOUNS
    | word_set(
        "it there here then one ones both either neither same",
        "former latter himself herself itself themselves",
    )
)

ORDINALS = word_set("first second third fourth fifth last other previous 1st 2nd 3rd 4th 5th")

NEGATIONS = word_set("not no never without except nor none nothing")

# Words in one group may stand for each other in a rewrite.
QUESTION_WORD_GROUPS = (
    word_set("what which"),
    word_set("who whom whose"),
    word_set("when"),
    word_set("where"),
    word_set("why"),
    word_set("how"),
)
QUESTION_WORDS = frozenset().union(*QUESTION_WORD_GROUPS)

AUXILIARIES = word_set("am is are was were do does did has have had can could will would shall should may might must")

COPULAS = word_set("is are was were")

THANKS_AND_GREETINGS = word_set("hello hi hey hiya howdy greetings goodnight goodbye bye thanks thank thx ty cheers")
# Whole messages, with their spaces taken out.
GREETING_PHRASES = word_set("goodmorning goodafternoon goodevening goodnight")

# What may stand beside a greeting without turning it into a request.
COURTESIES = word_set(
    "a again all and awesome bunch cool day everyone for good got great help helped helpful helps it lot lovely",
    "morning afternoon evening",
    "many much nice oh ok okay perfect really s so that the there very was worked wow you your",
)

# Words that carry a follow-up along, and that a standalone question has no need of.
FILLERS = word_set(
    "yes yeah yep yup sure please ok okay alright ahead go oh ah um hmm well wow great cool nice good fine sounds",
    "interesting thanks thank actually instead again also too now mean meant sorry wait anyway",
)

REQUEST_VERBS = word_set("tell give show send list explain describe provide find compare")

# Nouns that stand in for a name, as in "the company" or "that place".
GENERAL_NOUNS = word_set(
    "person man woman guy people thing things item option choice place city town country area company firm group",
    "team product model book film movie show song album condition disease drug",
    "event incident time period topic problem issue",
)

# Words that a rewrite may need in order to read naturally, and that add no fact.
GLUE = (REQUEST_VERBS - {"compare"}) | word_set(
    "want like need know information details",
    "regarding related terms context specifically used using",
    "besides aside apart addition type types kind kinds example examples",
)

# Small words that turn a question's meaning, such as "before" and "most", are left out on purpose.
FUNCTION_WORDS = (
    POINTING_WORDS
    | QUESTION_WORDS
    | AUXILIARIES
    | NEGATIONS
    | word_set(
        "a an the some any each every another other others more much many else",
        "i me my mine we us our ours you your yours s d ll re ve m t be been being",
        "and or but so if as than because while whether also too",
        "about among around at between by during for from in inside into near of off",
        "on onto out over per since through to toward towards up upon versus vs via with within",
    )
)

_UP_TO_NINETEEN = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_UP_TO_NINETEEN.split())}
NUMBER_WORDS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}

# Words by which a sentence speaks of the answer just given, and not of the user's own case.
REACTIONS = word_set(
    "know knew heard hear idea realise realize realised realized believe see understand sense sounds seems",
    "thought think wonder wondering curious interested interesting surprised asked ask mean meant",
)
