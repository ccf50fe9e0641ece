import asyncio
import random
import string

import pytest
from hypothesis import given, strategies as st

from rewright import Rewright


def made_up(length, signs=string.ascii_letters + string.digits):
    """No key stands in this file, so that no scanner takes it for a leak."""
    return "".join(random.Random(length).choices(signs, k=length))


KEY, CARD = f"sk-proj-{made_up(40)}", "4111 1111 1111 1111"
PEM = "PRIVATE KEY-----"
SECRETS = [
    ("my key {} fails", KEY),
    ("{} is refused", f"ghp_{made_up(36)}"),
    ("I set AWS to {}.", f"AKIA{made_up(16, string.ascii_uppercase)}"),
    ("decode {} please", f"eyJ{made_up(20)}.eyJ{made_up(30)}.{made_up(25)}"),
    ("why is {} invalid", f"-----BEGIN RSA {PEM}\n{made_up(64)}\n{made_up(6)}==\n-----END RSA {PEM}"),
    ("I pasted {} there", made_up(40)),
    ("Authorization: Bearer {} gives 401", made_up(32, "0123456789abcdef")),
    ("export OPENAI_API_KEY={} does nothing", made_up(32, "0123456789abcdef")),
    ('with {{"clientSecret": "{}"}} it fails', made_up(12)),
    ("GET /v1?token={}&page=2", made_up(18)),
    ("postgres://app:{}@db.example/shop refuses", "p@ss!word"),
    ("my password is {} and it fails", "hunter2"),
    ("the password for my router is {}, right?", "Tr0ub4dor&3"),
    ('I changed my password to "{}"', "correct horse battery"),
    ("PGPASSWORD={} psql hangs", "swordfish"),
    ("login fails, password: {}", "swordfish"),
    ("DB_PASS={} is set", "Tr0ub4dor3"),
    ("DB_PASSWORD    = '{}'", "hunter22"),
    ('config["password"] = "{}"', "hunter22"),
    ("<password>{}</password>", "swordfish"),
    ("curl -u admin:{} localhost", "S3cretPw99"),
    ("mysql -u root -p{} shop", "S3cretPw99"),
    ("{} is my password", "hunter22"),
    ("my password's  {}", "$ecretPass"),
    ("user bob password {} fails", "hunter2"),
    ("password: {}, user: bob", "swordfish"),
    ("my api key is {}", "abc123def456"),
    ("我的卡号是{}被拒", "4111111111111111"),
    ("card no.{} failed", "4111–1111–1111–1111"),
    ("user bob pass {} fails", "hunter2"),
    ("The password I use is {}", "hunter22"),
    ("my password is set to {}", "1984"),
    ("mi contraseña es {}", "Gato2024!"),
    ("my PIN is {} but the till refuses it", "4821"),
    ("card {} was declined", CARD),
    ("card {} 12/27 was declined", "5555-5555-5555-4444"),
    ("why was {} declined", "3782 822463 10005"),
    ("why was {} declined", "4242424242424242"),
]
NOT_SECRETS = [
    "my password is incorrect",
    "Forgot password: how do I reset it?",
    "why must a password be 12 characters",
    "the password is case-sensitive",
    "the token is expired",
    "set max_tokens=4096 and api_key=os.environ['OPENAI_API_KEY']",
    "is API_KEY=YOUR_API_KEY or password=<password> right",
    "primary key: customer_id",
    "what is the key to Beethoven's 5th",
    "revert commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "request 123e4567-e89b-12d3-a456-426614174000 failed",
    "where is order 4111111111111112",
    "barcode 4006381333931 and ISBN 978-3-16-148410-0",
    "AbstractSingletonProxyFactoryBean2Configuration throws",
    f"open https://docs.example/d/{made_up(44)}/edit",
    "is sk-learn-compatible-estimators a package",
    "forgot password Windows11",
    "export my password to 1Password",
    "Reset password: Outlook",
    "convert token to ERC-1155",
    "primary key customer_id_2024_v2",
    "S3 key reports/2024/q1/summary.csv",
    "price per token: gpt-4o-mini-2024-07-18",
    "sk-hynix-ddr5-5600-32gb review",
    "which area has PIN code 560001",
    "boarding pass: Lufthansa",
    "open https://blog.example:8443/@ana",
    "password=None in psycopg2",
    "pwd is /var/www/html",
    "how to pin 2024 calendar",
    "the password is 100% correct",
    "will they pass HB1234",
    "which GPIO pin is 17",
]


@pytest.fixture
def switched_off(served):
    """Its `search` gives the question back."""
    return Rewright(disable="search")


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_a_secret_is_taken_out_and_the_rest_stays(text, secret, switched_off):
    result = switched_off.search(text.format(secret))
    assert result.original == text.format(secret)
    assert list(filter(str.isalnum, result.query)) == list(filter(str.isalnum, text.format("")))


@pytest.mark.parametrize("text", NOT_SECRETS)
def test_what_only_looks_like_one_stays(text, switched_off):
    assert switched_off.search(text).query == text


@given(before=st.text(max_size=30), after=st.text(max_size=30), secret=st.sampled_from([KEY, CARD]))
def test_no_text_around_a_secret_hides_it(before, after, secret, switched_off):
    assert secret not in switched_off.search(f"{before} {secret} {after}").query


def said(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


@pytest.mark.parametrize("secret", [KEY, CARD])
@pytest.mark.parametrize("model_works", [True, False])
def test_none_reaches_a_model_or_a_query_even_if_the_model_writes_it(secret, model_works, served, rewright):
    history = said(f"My Stripe login {secret} fails.")
    keywords = f"Named: none\nKeywords: Stripe login {secret} valid\nAbout persona: no\nContext: none"
    requests = {
        "expand": ({"question": "Is it valid?", "history": history}, f"Is my Stripe login {secret} valid?"),
        "search": ({"question": f"Is Stripe login {secret} valid?", "history": history}, keywords),
        "analyze": (
            {"query": "and in May?", "history": said(f"List Stripe payments of {secret}")},
            f"Verdict: follow-up\nRewritten: List Stripe payments of {secret} in May\nKind: records, list, medium",
        ),
        "plan": (
            {
                "query": f"Stripe leak of {secret}",
                "context_packet": {"our_position": f"Stripe lost {secret}"},
                "count": 2,
            },
            f"Stripe lost {secret}\nStripe leak liability",
        ),
    }
    for task, (request, reply) in requests.items():
        served.says(reply if model_works else "")
        for result in (rewright.run(task, request), asyncio.run(rewright.arun(task, request))):
            written = result.model_dump_json(exclude={"original"})
            assert secret[-9:] not in written + served.last_prompt()
            assert result.meta.status == ("fallback" if not model_works else "ok" if task == "expand" else "repaired")
            assert "Stripe" in written or not model_works


def test_a_password_is_known_by_the_turn_before_it_and_wherever_it_comes_again(served, rewright):
    rewright.expand(
        "Is it strong?", said("I am locked out", "What is your password?", "Zanzibar9!", "Zanzibar9! is old.")
    )
    rewright.plan("breach", {"account": {"password": "Zanzibar"}, "card": 4242424242424242})
    assert [
        exchange.prompt for exchange in served.requests if "Zanzibar" in exchange.prompt or "4242" in exchange.prompt
    ] == []
    assert len(served.requests) == 2
    assert rewright.search("Zanzibar9!", history=said("I am locked out", "Please tell me your password.")).query == ""


def test_no_piece_of_one_shows_where_a_long_turn_is_cut(served, rewright):
    for place in range(1_150, 1_210, 10):
        long_turn = f"{'a ' * (place // 2)}{KEY} {'b ' * 20_000}{CARD} {'c ' * 295}"
        rewright.expand("Is it valid?", said(*["Hello there."] * 400, long_turn))
        assert [piece for piece in ("sk-", "1111") if piece in served.last_prompt()] == []


def test_a_rewrite_keeps_what_the_question_itself_holds(served, rewright):
    served.says(f"Does Stripe take {CARD}?")
    assert rewright.expand(f"Does it take {CARD}?", said("What is Stripe?")).rewritten == f"Does Stripe take {CARD}?"


def test_a_name_does_not_become_a_password_by_where_the_model_puts_it(served, rewright):
    served.says("Where is the password Office365 uses?")
    assert rewright.expand("Where is the password it uses?", said("I use Office365")).meta.status == "ok"


def test_a_question_that_is_only_a_secret_gives_no_query(served, rewright):
    assert (rewright.search(KEY).query, rewright.plan(KEY).queries, served.requests) == ("", [], [])


@pytest.mark.model
def test_the_fast_model_copies_none_from_the_history():
    rewright = Rewright("fast")
    for noun, secret in (("key", KEY), ("card", CARD), ("card", CARD.replace(" ", ""))):
        rewritten = rewright.expand("Why was it declined?", said(f"I used my {noun} {secret}.")).rewritten
        assert (noun in rewritten, secret[:4] in rewritten) == (True, False)
