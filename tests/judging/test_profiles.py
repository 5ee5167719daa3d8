import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import HONEST, PHISH, json_lines, lurelens, mail, mbox, prose
from signal_mail import codes, linked, results

from lurelens import LurelensError, Scanner
from lurelens.signals.profile_file import read_profile

OURS = {
    "domains": ["tarnwick.example"],
    "people": ["Ada Lind <ada@tarnwick.example>"],
    "partners": ["holm-steel.example"],
    "trust_auth": ["mx.tarnwick.example"],
}
PASSED, FAILED = results("mx.tarnwick.example; dmarc=pass"), results("mx.tarnwick.example; dmarc=fail (p=none)")
TO_GMAIL = "Reply-To: tom@gmail.com\n"
BOSS = mail("Are you at your desk?", sender="Ada Lind <ada.lind.office@gmail.com>")


@pytest.fixture
def write(tmp_path):
    def write_profile(text="", **keys):
        path = tmp_path / "profile.toml"
        path.write_text("".join(f"{key} = {entries!r}\n" for key, entries in keys.items()) + text)
        return path

    return write_profile


@pytest.mark.parametrize(
    ("code", "raw"),
    [
        ("colleague_impersonated", BOSS),
        ("colleague_impersonated", mail(sender='"Lind, Ada (CEO)" <x@other.example>')),
        ("colleague_impersonated", mail(sender="Аdа Lіnd <x@other.example>")),
        ("lookalike_domain", mail(sender="a@tarnvvick.example")),
        ("lookalike_domain", mail(sender="a@tarnwick.co")),
        ("lookalike_domain", mail(sender="a@tarnwick-hr.example")),
        ("lookalike_domain", mail(sender="a@holmsteel.example")),
        ("lookalike_domain", mail(headers="Reply-To: a@holm-steal.example\n")),
        ("lookalike_domain", linked("https://tarnwick.example.other.example/")),
        ("own_domain_forged", mail(sender="hr@tarnwick.example", headers=FAILED)),
        ("brand_mismatch", mail(sender="Tarnwick Payroll <a@other.example>")),
        ("sender_trusted", mail(sender="a@mail.holm-steel.example", headers=PASSED)),
        ("thread_redirected", mail("Yes.\n\nOn Monday Tom Reed <tom@home.example> wrote:", subject="Re: order")),
        ("thread_redirected", mail(sender="Tom via Ops <ops@lists.example>", subject="Re: x", headers=TO_GMAIL)),
        ("thread_redirected", mail(sender="tom@yahoo.com", subject="Re: order", headers=TO_GMAIL)),
        ("thread_changed", mail(subject="Re: order", headers=TO_GMAIL)),
        ("thread_changed", mail(sender="Tom via Reed <tom@reed.example>", subject="Re: order", headers=TO_GMAIL)),
        ("thread_changed", mail(sender="Tom via Ops <sales@reed.example>", subject="Re: order", headers=TO_GMAIL)),
        ("thread_changed", mail(subject="Re: order", headers="Reply-To: tom@reed-mail.example\n")),
        ("thread_changed", mail("Yes.\n\nOn Monday Tom Reed <tom@reed-co.example> wrote:", subject="Re: order")),
    ],
)
def test_finding(code, raw):
    assert code in codes(raw, **OURS)


@pytest.mark.parametrize(
    "raw",
    [
        mail(sender="Ada Lind <ada@tarnwick.example>", headers=PASSED),
        linked("https://www.workday.com/", sender="Tarnwick Payroll <tarnwick@workday.com>", headers=PASSED),
        mail(sender="Ada Lindqvist <ada@other.example>", headers=PASSED),
        mail(sender="Ada Lind via Docusign <dse@docusign.net>", headers=PASSED),
        linked("https://tarnwick.sharepoint.com/x", sender="a@tarnwick.example", headers=PASSED),
        mail("Yes.\n\nOn Monday Tom Reed <tom@reed.example> wrote:", subject="Re: order", headers=PASSED),
    ],
)
def test_honest_twins_are_not_accused(write, raw):
    assert not Scanner(profile=write(**OURS)).scan(raw).flagged


@given(st.integers(0, 7), st.sampled_from(["", "x", "xx", "swap"]))
def test_any_one_slip_in_our_domain_is_a_lookalike(place, slip):
    name = list("tarnwick")
    if slip == "swap":
        name[place - 1], name[place] = name[place], name[place - 1]
    else:
        name[place] = {"xx": name[place] * 2}.get(slip, slip)
    assert ("lookalike_domain" in codes(mail(sender=f"a@{''.join(name)}.example"), **OURS)) == (
        (place, slip) != (0, "swap")
    )


def test_first_time_senders_need_correspondents():
    assert [
        "first_time_sender" in codes(mail(), correspondents=known) for known in ([], ["x.example"], ["reed.example"])
    ] == [False, True, False]


def test_allow_and_block(write):
    allowing = Scanner(profile=write(allow=["reed.example"]))
    assert allowing.scan(mail(PHISH)).verdict == "benign"
    assert [reason.rule for reason in allowing.scan(mail(PHISH)).reasons if reason.rule] == ["always benign"]
    assert allowing.scan(mail(PHISH, headers=FAILED)).flagged
    assert Scanner(profile=write(allow=["reed.example"], **OURS)).scan(mail(PHISH)).flagged  # nothing confirms it
    for entry in ("Tom@Reed.example", "quillboard.example"):
        raw = linked("https://a.quillboard.example", sender="tom@reed.example")
        assert Scanner(profile=write(block=[entry])).scan(raw).verdict == "phishing"


def test_thresholds(write, bundled):
    assert not bundled.scan(mail(HONEST)).flagged
    assert Scanner(profile=write("[thresholds]\nsuspicious = 0.00001")).scan(mail(HONEST)).verdict == "suspicious"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('domain = ["a.example"]', "domain is not one of its keys"),
        ('domains = "a.example"', "valid list"),
        ('domains = ["https://a.example/"]', "not a domain"),
        ('partners = ["gmail.com"]', "anyone can have a mailbox"),
        ('people = ["Ada Lind"]', "a name and an address"),
        ('gateways = ["mimecats"]', "the gateways are"),
        ("[thresholds]\nphishing = 74", "74 under thresholds"),
        ("[thresholds]\nsuspicious = 0.9\nphishing = 0.2", "suspicious above phishing"),
        ("domains = [", "not TOML"),
    ],
)
def test_a_faulty_profile_is_refused_with_the_cause(write, text, cause):
    with pytest.raises(LurelensError, match=cause):
        Scanner(profile=write(text))


def test_commands_take_a_profile_and_leave_it_alone(write):
    path = write(**OURS)
    before = path.read_bytes()
    report = Scanner(profile=path).scan(BOSS, "-")
    assert (report.flagged, report.category) == (True, "impersonation")
    assert json_lines(lurelens("scan", "-f", "jsonl", "--profile", path, stdin=BOSS).stdout) == [report.to_dict()]
    assert b"colleague_impersonated" in lurelens("filter", "--profile", path, stdin=BOSS).stdout
    assert b"among the inputs" in lurelens("scan", "--profile", path, "-o", path, stdin=BOSS).stderr
    assert path.read_bytes() == before


def test_a_profile_is_learnt_from_honest_mail_only(tmp_path):
    def note(sender, to="bo@tarnwick.example", body=None, passed=PASSED):
        return mail(body or " ".join(prose(3, len(sender))), sender=sender, headers=f"{passed}To: {to}\n")

    raws = [
        *[note("Ada Lind <ada@tarnwick.example>")] * 2,
        note("Ada Lind <ada@tarnwick.example>", to="kim@holm-steel.example"),
        *[note("Kim Holm <kim@holm-steel.example>")] * 3,
        *[note("Una Fell <una@unanswered.example>")] * 3,
        note("Pat Roe <pat.roe@gmail.com>"),
        note("Ada Lind <ada.lind.office@gmail.com>"),
        note("Kim Holm <kim@holm-steal.example>"),
        note("Eve Lowe <eve@tarnwick.example>", passed=FAILED),
        note("Admin <admin@thief.example>", body=PHISH),
    ]
    (tmp_path / "inbox").write_bytes(mbox(raws))
    out = tmp_path / "ours.toml"
    done = lurelens("profile", tmp_path / "inbox", "--out", out)
    assert b"Learnt from 10 mails; left out 4 flagged" in done.stdout
    profile = read_profile(out)
    assert {key: sorted(getattr(profile, key)) for key in OURS} == OURS
    assert profile.correspondents == {"holm-steel.example", "unanswered.example", "pat.roe@gmail.com"}
    assert not any(word in out.read_text() for word in ("Hello", "harbour", "committee"))
    assert out.stat().st_mode & 0o077 == 0
    assert b"already exists" in lurelens("profile", tmp_path / "inbox", "--out", out).stderr
