"""Each quick way gives what the plain way does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mailing import LURE, prose
from publicsuffixlist import PSLFILE, PublicSuffixList

from lurelens.mail.text.folding import fold, fold_to_bytes
from lurelens.model.folder import open_folder
from lurelens.signals.lookalikes import GuardedDomains, imitated_domain
from lurelens.signals.sites import site_of
from lurelens.signals.suffixes import registrable

SENTENCES = st.sampled_from([LURE, "a", "Größe: 12 €", *prose(3)]) | st.text(
    st.characters(exclude_characters="\n"), max_size=20
)
MAILS = st.builds(
    lambda start, filler, end: [*start, *prose(filler), *end],
    st.lists(SENTENCES, min_size=1, max_size=4),
    st.sampled_from([0, 0, 60, 700]),
    st.lists(SENTENCES, max_size=2),
)


@pytest.fixture(scope="module")
def phrases():
    return open_folder().load_text_model()


@given(st.lists(MAILS, max_size=5))
def test_a_mail_is_judged_alike_alone_and_in_a_batch(phrases, mails):
    def fields(judgement):
        return judgement.logit, judgement.weights.tolist(), judgement.category, judgement.is_familiar, judgement.focus

    alone = [phrases.judge([mail])[0] for mail in mails]
    assert list(map(fields, phrases.judge(mails))) == list(map(fields, alone))
    assert [max(phrases.scores(mail)[:2]) for mail in mails] == [judgement.logit for judgement in alone]


@given(st.text() | st.text("aZ’©é™İß\u0301\ud800"))
def test_folding_to_bytes(text):
    assert fold_to_bytes(text) == fold(text).encode(errors="replace")


@pytest.mark.parametrize("only_icann", [True, False])
def test_sites_are_those_of_the_whole_suffix_list(only_icann):
    whole = PublicSuffixList(accept_unknown=False, only_icann=only_icann)
    with open(PSLFILE, encoding="utf-8") as lines:
        rules = [line.strip("!\n") for line in lines if line[0] not in "/\n" and line.isascii()]
    hosts = [f"a.b.{rule.replace('*', 'c')}" for rule in rules]
    assert len(hosts) > 8000
    assert [registrable(host, only_icann) for host in hosts] == [whole.privatesuffix(host) or "" for host in hosts]


# So few letters that names are often alike.
NAMES = st.lists(st.text("rnml1", min_size=1, max_size=8), min_size=1, max_size=2).map("-".join)


@settings(max_examples=1000)
@given(st.lists(NAMES, min_size=1, max_size=4), st.data())
def test_the_index_of_guarded_domains_misses_no_look_alike(names, data):
    name = data.draw(st.sampled_from(names))
    cut, dropped = data.draw(st.integers(0, len(name))), data.draw(st.integers(0, 1))
    changed = name[:cut] + data.draw(st.text("rnml1-", max_size=2)) + name[cut + dropped :]
    host = data.draw(st.sampled_from(["{}", "xy{}z", "{}-pay", "{}.test.other"])).format(changed) + ".example"
    domains, site = [f"{name}.test" for name in names], site_of(host)
    assert GuardedDomains(domains).imitated_by(site) == imitated_domain(site, domains)
