"""Closed lists for `analyze`: the words with which people ask for data, and those that name a kind of question."""

import regex

from rewright.programs.text.glossary import AUXILIARIES, FILLERS, GLUE, ORDINALS, REQUEST_VERBS, word_set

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

SCOPES = PERIODS | word_set("all every each per my our not no latest")
NAMES_NO_RECORDS = (ASKING_WORDS | COMMANDS | MEASURES | PERIODS) | word_set(
    "qué cuál cuáles quién cómo cuándo dónde cuánto cuántos cuántas hay es son enséñame necesito suma ayer hoy todo",
    "что кто как когда где сколько какой какие нужна нужны нужно мне всё все всего выгрузи вчера сегодня год прошлый",
    "ինչ ով երբ որտեղ քանի որքան ցույց տուր կա միջինը",
    "有 多 少 一 共 总 给 我 看 把 都 所 什 么 谁 哪 些",
)

SINGULAR_PRONOUNS = word_set("he him his she her hers it its that this él ella eso он она его её ее նա նրա 他 她 它 那")
PRONOUNS = (SINGULAR_PRONOUNS - word_set("that this 那")) | word_set(
    "they them their theirs those these esto ellos ellas ему ей они их это նրան նրանք դա"
)
PERSONS = word_set("he him his she her hers")
POSSESSIVES = word_set("his her its their them those these его её ее их")
POINTS_BACK = word_set("ones those these them em instead ellos ellas них ними")
OPENS_A_CLAUSE = word_set("and but or that who which whose where when if with for after before since than y и")
NOT_IN_A_FILTER = AUXILIARIES | word_set("we i you please pls")
REPLACES = regex.compile(r"(?i)\b(?:instead|what about|how about|and those|same|other|but)\b")
ALWAYS_VAGUE = word_set("stuff things")
JUDGEMENTS = word_set(
    "good bad best worst better worse top great poor important interesting unusual strange odd successful success",
    "healthy risky risk difficult problematic problem popular performing doing wrong big biggest valuable winning",
    "mejor mejores peor peores buenos malos лучший лучшие худший худшие хорошие плохие",
)
GIVES_A_MEASURE = word_set("by selling rated paid score scores rating ratings rank number count total por по")
OPENS_A_FOLLOW_UP = regex.compile(
    r"(?i)^\W*(?:and|but|also|only|just|now|same|vs|without|what about|how about|y|solo|а|и|только|իսկ)\b"
    r"|^[那其]|呢\W*$|\b(?:back to|from before|(?:how many|which) (?:are|were|have|had|did))\b"
)

_TOTALS = r"(?:number of|count|total|sum|average|mean|maximum|minimum)"
_ASKS = r"(?:what(?:['’]?s| is| are| was| were)|list|show|give|find|return|get|tell|compare)(?: me)?"
ASKS_FOR_A_NUMBER = regex.compile(
    r"(?i)(?:^\W*|[,.?] |\b(?:and|along with|as well as) )(?:please )?"
    rf"(?:how many|count|sum|(?:{_ASKS} )?(?:the )?(?:corresponding )?{_TOTALS})\b"
    r"|\bcu[aá]nt[oa]s\b|\bсколько\b|քանի|որքա|միջին|多少[个张名位本条次]"
)
# Without one of these, an English question asks for no count, sum or average.
MAY_ASK_FOR_A_NUMBER = regex.compile(
    r"(?i)\b(?:how (?:many|much|often|long)|numbers?|counts?|totals?|sums?|average|mean|median|max\w*|min|minim\w+"
    r"|percent\w*|share|ratios?|rates?|proportion|fraction|growth|margin|change|difference|add up|break ?down|compared?"
    r"|vs|versus|calculate|compute|amount|revenue|sales|(?:is|was|are|were) the \w{2,}est)\b|[%#]"
)
# These figures pick or order records, and are not themselves asked for.
PICKS_RECORDS = regex.compile(
    r"(?i)\b(?:(?:than|above|below|by|order of|has|have|had|with|whose) (?:the |their |an? )?|most |least |fewest )"
    rf"(?:(?:\w{{2,}}est|most|least) )?(?:{_TOTALS} ?)+|\b(?:phone|card|order|serial) numbers?"
)
NAMES_ITS_INTENT = {
    "export": regex.compile(
        r"(?i)^\W*(?:please )?(?:export|download|արտահան\w*|ներբեռն\w*)\b"
        r"|\b(?:to|as|into) (?:an? )?(?:csv|excel|xlsx)\b"
    ),
    "search": regex.compile(r"(?i)^\W*(?:please )?(?:search|look up)\b"),
    "compare": regex.compile(r"(?i)^\W*(?:please )?(?:compare|համեմատ\w*)\b"),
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
# An English question has one of these intents only if it has a sign of it. A count or an average is no calculation.
GROUNDS = {
    "calculate": regex.compile(
        r"(?i)\b(?:calcul\w+|compute|work out|percent\w*|share of|ratios?|rates?|proportion|fraction|growth|grow|grew"
        r"|margins?|change|difference|increase|decrease|profit|minus|divided|times|worth|value|would|tax\w*)\b|%"
    ),
    "search": regex.compile(
        r"(?i:\b(?:find|search|look|locate|where|named|called|contain\w*|mention\w*)\b)|[\"“]|\d{3}| \p{Lu}"
    ),
}
