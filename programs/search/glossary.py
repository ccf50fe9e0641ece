"""Closed lists for `search`: roles, words that address someone, words for "recent", and common abbreviations."""

import regex

from rewright.programs.text.glossary import FILLERS, FUNCTION_WORDS, NEGATIONS, word_set


def _pairs(*lines: str) -> dict[str, str]:
    return dict(entry.strip().split("=") for entry in ",".join(lines).split(","))


ROLES = word_set(
    "president minister premier chancellor secretary speaker senator deputy mp congressman congresswoman councillor",
    "councilor mayor governor prefect king queen prince princess pope bishop archbishop patriarch catholicos imam",
    "ambassador envoy consul commissioner ombudsman ombudsperson prosecutor attorney judge justice sheriff inspector",
    "auditor regulator chair chairman chairwoman chairperson leader whip spokesman spokeswoman spokesperson head",
    "chief director manager ceo cfo cto coo founder owner treasurer officer superintendent commander general admiral",
    "colonel captain coach referee dean rector provost principal professor editor surgeon adviser advisor assistant",
    "predecessor successor opponent rival boss wife husband son daughter father mother brother sister",
    "ministry government parliament cabinet opposition council committee commission court senate board union",
)
TITLES = word_set("mr mrs ms miss dr prof sir dame lord lady")

# By the start of the word, since these languages add endings. After "=" come the English words that may stand for it.
ROLES_IN_OTHER_LANGUAGES = _pairs(
    "ministr=minister|ministry,ministeri=ministry,president=president|chair|speaker,vicepresident=vice|deputy",
    "alcalde=mayor,intendente=mayor,gobernador=governor,diputad=deputy|mp|member|lawmaker,senador=senator",
    "concejal=councillor|councilor,secretari=secretary,canciller=chancellor|minister,embajador=ambassador",
    "juez=judge,director=director|head,gerente=manager,jefe=chief|head,jefa=chief|head,rector=rector|president",
    "decan=dean,entrenador=coach|manager,portavoz=spokesperson|spokesman,tesorer=treasurer,gobierno=government",
    "министерств=ministry,министр=minister,замминистр=deputy,премьер=prime|premier,президент=president,мэр=mayor",
    "губернатор=governor,депутат=deputy|mp|member|lawmaker,сенатор=senator,спикер=speaker,посол=ambassador",
    "председател=chair|chairman|speaker,прокурор=prosecutor,генпрокурор=prosecutor,судь=judge,директор=director|head",
    "глава=head|chief,начальник=head|chief,руководител=head|leader,ректор=rector|president,декан=dean,лидер=leader",
    "тренер=coach|manager,омбудсмен=ombudsman,главврач=chief,секретар=secretary,правительств=government",
    "նախարարութ=ministry,նախարար=minister,փոխնախարար=deputy,արտգործնախարար=foreign,վարչապետ=prime|premier",
    "փոխվարչապետ=deputy,նախագահ=president|chair|speaker,քաղաքապետ=mayor,մարզպետ=governor,դեսպան=ambassador",
    "պատգամավոր=deputy|mp|member|lawmaker,խոսնակ=speaker|spokesperson,դատախազ=prosecutor,դատավոր=judge,ռեկտոր=rector",
    "տնօրեն=director|head,ղեկավար=head|leader,մարզիչ=coach,կաթողիկոս=catholicos,կառավարութ=government",
    "部长=minister,总理=prime|premier,首相=prime,总统=president,主席=chair|chairman|president,市长=mayor,省长=governor",
    "州长=governor,议长=speaker,议员=legislator|lawmaker|member|mp,大使=ambassador,法官=judge,局长=director|chief|head",
    "院长=president|director|dean,校长=principal|president,主任=director|head,经理=manager,董事长=chair|chairman",
    "总裁=president|ceo,书记=secretary,教练=coach,队长=captain,发言人=spokesperson|spokesman,政府=government",
)

# Enough to tell a model that reads no Armenian who a persona is.
ARMENIAN_PLACES_AND_BODIES = _pairs(
    "հայաստան=Armenia,հհ=Armenia,երևան=Yerevan,երեւան=Yerevan,գյումր=Gyumri,վանաձոր=Vanadzor,շիրակ=Shirak,լոռ=Lori",
    "սյունիք=Syunik,տավուշ=Tavush,կոտայք=Kotayk,գեղարքունիք=Gegharkunik,արմավիր=Armavir,արագածոտն=Aragatsotn",
    "ժողով=National Assembly,աժ=National Assembly,խորհրդարան=parliament,պատգամավոր=member of parliament",
    "հանձնաժողով=committee,նախարար=minister,քաղաքապետ=mayor,համալսարան=university,հիվանդանոց=hospital",
)

SECOND_PERSON = word_set(
    "you your yours yourself yourselves u ur youre",
    "tú tu tus ti contigo usted ustedes vos vosotros vuestro vuestra vous votre toi dein deine você",
    "ты тебя тебе тобой твой твоя твоё твое твои твоей твоего твою твоих твоему вы вас вам вами ваш ваша ваше ваши",
    "вашей вашего вашу ваших вашем вашему вашим вашими",
    "դու քո քեզ դուք ձեր ձեզ ձեզանից ձերը եք էիք չեք ունեք 你 您",
)
# The "you" of these is courtesy, and asks nothing about the persona.
COURTESY = regex.compile(
    r"(?i)\b(?:(?:can|could|would|will) (?:you|u) (?:please |pls |kindly |just |quickly |briefly )?"
    r"(?:tell|explain|show|give|find|list|help|look|check|remind|summari[sz]e|describe|send|search|clarify)"
    r"|(?:do|did|would) (?:you|u) (?:happen to |by any chance )?(?:know|remember|recall|have any idea)"
    r"(?= (?:wh|how|if|any|much|about|of|that|the|a\b))|thank (?:you|u)|if you (?:can|could|know|please)"
    r"|(?:не )?(?:можете|можешь|могли)(?: ли| бы)?(?: вы| ты)?|(?:вы|ты) (?:не )?(?:знаете|знаешь|можете|можешь)"
    r"|спасибо вам|կարո՞?ղ եք|գիտե՞?ք)\b|[你您](?:知道|能告诉|能不能告诉|可以告诉|能解释|好)|谢谢[你您]"
)
# The "you" of these may mean anyone.
ANYONE = regex.compile(
    r"(?i)\b(?:(?:how|where|when|age|long|often|much|many)(?: \w+)? (?:do|can|should|must)|if|when|can|once) you\b"
    r"(?! (?:think|feel|see|view|rate|stand|vote|plan|intend|justify|respond|support|expect|believe|were))"
    r"|\bdo you (?:need|have to)\b"
)

POLITICIAN = regex.compile(
    r"(?i)\b(?:member of|mp|deputy (?:in|of|from)|senator|minister|mayor|governor|council+or|congress\w*|parliament)\b"
)
INSIDE_THE_WORKPLACE = regex.compile(
    r"(?i)\b(?:our|the) (?:company|firm|club|team|squad|hospital|clinic|university|uni|campus|school|union|board"
    r"|centre|center|lab|department|staff|ceo|cto|cfo|coo|coach|captain|dean|rector|provost|vice.chancellor|treasurer)"
    r"\b(?! of)"
)

RECENT = regex.compile(
    r"(?i)\b(?:latest|newest|recent(?:ly)?|lately|current(?:ly)?|now|nowadays|today|tonight|yesterday|tomorrow|news"
    r"|upcoming|so far|these days|at the moment|at present|what['’]?s new|what is new|anything new|updates?"
    r"|(?:this|next|last) (?:week|month|season|spring|summer|autumn|fall|winter|quarter|session|term)|this year"
    r"|the next|últim[oa]s|reciente\w*|últimamente|actual\w*|ahora|hoy|este (?:año|mes)|novedad\w*"
    r"|последни\w+|недавно|сейчас|сегодня|теперь|нового|новост\w+|текущ\w+|этом году"
    r"|վերջին|վերջերս|հիմա|այժմ|այսօր|ներկայ\w*|նորութ\w+|այս տար\w+)\b|最新|最近|目前|现在|今年|今天|近期"
)
LAST_YEAR = regex.compile(r"(?i)\b(?:last year|año pasado|прошл\w+ год\w*|անցյալ տար\w+)\b|去年")
NEXT_YEAR = regex.compile(r"(?i)\b(?:next year|próximo año|следующ\w+ год\w*|հաջորդ տար\w+)\b|明年")

ABBREVIATIONS = _pairs(
    "govt=government,gov=government,dept=department,intl=international,natl=national,uni=university,mgmt=management",
    "edu=education,env=environment,envt=environment,econ=economy,regs=regulations,stats=statistics,pop=population",
    "infra=infrastructure,agri=agriculture,dev=development,avg=average,yr=year,ppl=people,pct=percent,parl=parliament",
    "EU=European Union,UN=United Nations,UK=United Kingdom,USA=United States,WHO=World Health Organization",
    "IMF=International Monetary Fund,WTO=World Trade Organization,ECB=European Central Bank",
    "GDP=gross domestic product,VAT=value added tax,AI=artificial intelligence,EV=electric vehicle",
    "EVs=electric vehicles,SME=small medium enterprises,SMEs=small medium enterprises,R&D=research development",
    "NGO=non-governmental organization,NGOs=non-governmental organizations,FDI=foreign direct investment",
)

# Words with which people ask, and which are nobody's name. A query may drop or reword them.
ASKING_WORDS = (FUNCTION_WORDS - NEGATIONS) | FILLERS | SECOND_PERSON
ASKING_WORDS |= word_set(
    "think thinks thought thoughts feel feels believe believes opinion opinions view views stance stand stands take",
    "say says said saying tell tells told talk talked talking speak spoke spoken comment commented mention mentioned",
    "know knows knew hear heard wonder wondering curious ask asked asking explain describe show give gave given find",
    "want wants wanted need needs like likes back backs backed agree agrees favour favor happen happened happening",
    "get gets got getting go goes going gone went come comes came make makes made making doing done see seen look",
    "really just still yet ever even exactly anything something everything anyone someone anybody stuff thing things",
    "new latest newest recent recently lately current currently nowadays today days moment far year next last pls plz",
    "hi hello hey dear kindly quick question idea whats hows whos im ive id all very quite way long up down after",
    "before against own same let lets possible able regarding concerning personally honestly mean means qué cuál",
    "cuáles quién cómo cuándo dónde cuánto cuánta cuántos cuántas es son hay ha han algo sobre dime hola что как",
    "почему зачем когда где кто куда откуда сколько какой какая какое какие каков какова каковы чем чём чего есть был",
    "была были будет правда скажи скажите расскажи расскажите подскажите можете можно мне нам разве если ինչ ինչու",
    "ինչպես երբ որտեղ ով որ որն քանի որքան արդյոք եմ ես ենք կա կան ու թե համար հետ ասեք կասեք",
)
