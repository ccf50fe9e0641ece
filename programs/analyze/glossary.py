"""Closed lists for `analyze`: the words with which people ask for data, and those that name a kind of question."""

import regex

from rewright.programs.glossary import FILLERS, GLUE, ORDINALS, REQUEST_VERBS, word_set

COMMANDS = REQUEST_VERBS | word_set(
    "get fetch pull display return retrieve look search count calculate compute export download sort rank name sum",
)

# A rewrite may add or drop these without changing which records are meant.
ASKING_WORDS = ((GLUE | FILLERS | COMMANDS) - word_set("compare export download count sum sort rank")) | word_set(
    "pls plz kindly just only all see up let lets need gimme wanna ya u hey hi hello mind getting quick quickly",
    "back going earlier go through whats whos wheres hows im id em got made located based currently records record",
    "muestra muéstrame dame lista покажи покажите дай 列 出 显 示",
)

# They say what to do with records, and not which records.
MEASURES = ORDINALS | word_set(
    "count number total sum average mean max maximum min minimum highest lowest latest top bottom difference percent",
    "percentage export download compare sort rank left two three four five ten",
)
PERIODS = word_set(
    "today yesterday tomorrow day days week weeks month months quarter quarters year years next date",
    "january february march april june july august september october november december",
)

SINGULAR_PRONOUNS = word_set("he him his she her hers él ella он она его её ее ему ей նա նրա նրան 他 她")
OTHER_PRONOUNS = word_set("it its they them their theirs those these eso esto ellos ellas они их это նրանք դա 它")
OPENS_A_FOLLOW_UP = regex.compile(
    r"(?i)^\W*(?:and|but|also|only|just|now|same|vs|without|what about|how about|y|solo|а|и|только|իսկ)\b|^那|呢\W*$"
)

_TOTALS = r"(?:number of|count|total|sum|average|mean|maximum|minimum)"
ASKS_FOR_A_NUMBER = regex.compile(
    r"(?i)(?:^\W*|[,.?] |\band )(?:please )?(?:how many|count|sum|"
    rf"(?:(?:what(?:['’]?s| is| are| was| were)|list|show|give|find|return|get|tell|compare)(?: me)? )?(?:the )?{_TOTALS})\b"
    r"|\bcu[aá]nt[oa]s\b|\bсколько\b|քանի|多少[个张名位本条次]"
)
# Without one of these, an English question asks for no count, sum or average.
MAY_ASK_FOR_A_NUMBER = regex.compile(
    r"(?i)\b(?:how (?:many|much|often|long)|numbers?|counts?|totals?|sums?|average|mean|median|max\w*|min|minim\w+"
    r"|percent\w*|share|ratios?|rates?|proportion|fraction|growth|margin|change|difference|add up|break ?down|compared?"
    r"|vs|versus|calculate|compute|amount|revenue|sales|per|each|\w{2,}est|most|least)\b|[%#]"
)
NAMES_ITS_INTENT = {
    "export": regex.compile(
        r"(?i)^\W*(?:please )?(?:export|download)\b|\b(?:to|as|into) (?:an? )?(?:csv|excel|xlsx)\b"
    ),
    "compare": regex.compile(r"(?i)^\W*(?:please )?compare\b"),
    "calculate": regex.compile(r"(?i)^\W*(?:please )?(?:calculate|what (?:is the )?(?:percent|percentage|ratio))\b"),
}

SLANG = word_set("pls plz gimme wanna ya u em whats whos wheres hows im")
SOUND_THE_SAME = ({"there", "their"}, {"then", "than"}, {"were", "where"}, {"to", "too"}, {"of", "off"})
NEGATIVE_PREFIXES = word_set("un in im non dis de ir il не")
EXCLUDES = regex.compile(
    r"(?i)\b(?:not|no(?!\s*[,.!]|\s+the\b)|never|without|except|nor|none|non|exclud\w+|leave out|other than|cannot"
    r"|\w+n['’]t|(?:do|does|did|is|are|was|were|has|have|had|ca|wo)nt|nunca|sin|excepto|не|без|кроме)\b|[不没未]"
)
# Words in one group set the same bound, and may stand for each other.
BOUNDS = (
    word_set("above greater exceeding higher larger bigger over more"),
    word_set("under below less fewer lower smaller"),
    word_set("before earlier prior until"),
    word_set("after later since"),
    word_set("highest largest biggest maximum max most top"),
    word_set("lowest smallest minimum min least fewest bottom"),
    word_set("last previous past"),
    word_set("next coming"),
)
SETS_A_BOUND = frozenset().union(*BOUNDS)
