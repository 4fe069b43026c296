"""The keys here are made up."""

import os

import pytest

from evalcore.redact import HIDDEN, redact, scrub, settings
from store_support import reports, start

KEY = "Zq8Xw3Lm9Rt5Vb2Nc7KdPy4H"
PREFIXES = (
    "sk- sk-proj- sk-ant-api03- sk_live_ csk- gsk_ hf_ xai- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- nvapi- "
    "pplx- r8_ fw_ tgp_v1_ lsv2_pt_ xoxb- AIza AKIA ASIA"
)


@pytest.mark.parametrize(
    "text",
    [
        *(f"rejected {prefix}@ at noon" for prefix in PREFIXES.split()),
        *(
            f"https://host/v1?a=1&{name}=@&b=2"
            for name in ("key", "api_key", "sig", "X-Amz-Signature", "auth")
        ),
        "https://ada:@\0host/v1",
        "redis://:p\0ss@\0host",
        "https://@\0host/repo.git",
        "Authorization: Bearer @",
        "{'Authorization': 'Basic @=='}",
        "authorization: @",
        "x-api-key: @",
        "Ocp-Apim-Subscription-Key: @",
        "Incorrect API key provided: @.",
        "OPENAI_API_KEY=@ python run.py",
        "AWS_SECRET_ACCESS_KEY = @",
        "Client(token='@')",
        '{\\"accessToken\\": \\"@\\"}',
        "Server=db;Password=p!#@;",
        "AccountName=a;AccountKey=@==",
        '{"passphrase": "@"}',
        '{"Cookie": "theme=dark; session=@"}',
        '{\\"credentials\\":\\"ada:@\\"}',
        "serve --api-key @ --port 1",
        "serve --hf-token @",
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.@",
        "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n@\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_credential_in_text_is_hidden(text):
    hidden = scrub(text.replace("@", KEY).replace("\0", "@"))

    assert (KEY in hidden, HIDDEN in hidden, scrub(hidden)) == (False, True, hidden)


@pytest.mark.parametrize(
    "text",
    [
        "xai-grok-4-fast-reasoning",
        "hf_meta-llama-3-8b-instruct",
        "hf_hub_download_with_retries",
        "task-0123456789abcdef0123",
        "sk-learn-compatible-estimator",
        "Asia-Pacific-regional-endpoint",
        "The server wants Bearer authentication.",
        "Here is the secret: kindness.",
        "Unexpected token: identifier",
        "password: required",
        '{"cookie": "chocolate chip"}',
        "max_token=16777216 cost_per_token: 0.0000025",
        'api_key=os.environ["KEY"], token=$HF_TOKEN_FILE',
        '{"url":"http://localhost:8080","owner":"ada@example.com"}',
        "ssh://git@example.com/repo?page=2",
    ],
)
def test_ordinary_text_stays(text):
    assert scrub(text) == text


@pytest.mark.parametrize(
    "setting",
    [
        *(
            {name: KEY}
            for name in ("api_key", "apiKey", "OPENAI_API_KEY_2", "api_keys", "openaiKey", "key", "jwt")
        ),
        *(
            {name: KEY}
            for name in ("HF_TOKEN", "client_secret", "Cookie", "aws_access_key_id", "admin_token")
        ),
        {"API key (production)": KEY},
        {"clients": [{"nested": {"password": KEY}}]},
        {"argv": ["serve", "--api-key", KEY]},
        {"headers": [["X-Api-Key", KEY]]},
        {"variables": [{"name": "HF_TOKEN", "value": KEY}]},
        {"header": {"name": "Authorization", "value": KEY}},
        {"quotas": {f"sk-{KEY}": 5}},
    ],
)
def test_a_credential_among_settings_is_hidden(setting):
    assert KEY not in f"{redact(setting)} {settings(setting)}"


def test_settings_that_only_sound_secret_still_tell_arms_apart():
    given = {"max_tokens": 9, "max_token": 9, "eosToken": "</s>", "answer_key": "gold", "use_auth": True}
    given |= {"tokenizer": "bpe", "monkey": "yes", "stop": ["token", "end"]}

    assert redact(given) == settings(given) == given


def test_settings_are_flat_and_leave_out_the_unset():
    flat = settings({"a": {"b": 2.0, "c": None, "d": [1.0, {"e": 0.5}]}, "f": "", "g": 0})

    assert repr(flat) == "{'a.b': 2, 'a.d': [1, {'e': 0.5}], 'g': 0}"


@pytest.mark.skipif(os.name != "posix", reason="needs a cap on processor time")
def test_long_text_costs_no_more_than_its_length():
    code = r"""
import resource
from evalcore.redact import is_secret, scrub
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
units = ["a", "://a:", "a:", "?a", "token", "token ", "eyJ", "eyJaaaaaaaa.", "eyJ-", "sk-", "hf_a-", " ", "1.", "Key"]
texts = ["token=://" + unit * (100_000 // len(unit)) for unit in units]
print([sum(bool(scrub(text) and scrub("key " + text[9:])) for text in texts), sum(map(is_secret, texts))])
"""

    assert reports(start(code)) == [(14, 2)]
