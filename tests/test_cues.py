import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lurelens.signals.cues import PRINCIPLES, find_cues

# One sentence each in English, German, Portuguese, Dutch, French and Spanish.
EXAMPLES = {
    "reciprocity": [
        "A refund is waiting for you.",
        "Ihr Gutschein liegt bereit.",
        "Você ganhou um prêmio.",
        "U krijgt een cadeaubon.",
        "Vous serez remboursée.",
        "Tenemos un regalo para ti.",
    ],
    "consistency": [
        "As agreed, send the form.",
        "Wie vereinbart, hier das Formular.",
        "Atualize seu cadastro.",
        "Zoals afgesproken, hier is het.",
        "Comme convenu, voici le lien.",
        "Entra para seguir usando el correo.",
    ],
    "social proof": [
        "Your colleagues have signed.",
        "Tausende sind schon dabei.",
        "Milhares de pessoas já aderiram.",
        "Anderen hebben het al gedaan.",
        "Des milliers d\u2019abonnés en profitent.",
        "Otros clientes ya lo tienen.",
    ],
    "authority": [
        "This is the security team.",
        "Please verify your identity.",
        "本人確認をお願いします。",
        "Das ist gesetzlich vorgeschrieben.",
        "Comunicado da Receita Federal.",
        "Bericht van de Belastingdienst.",
        "Un message de l'administrateur.",
        "Lo exige la normativa.",
    ],
    "liking": [
        "You are a valued member.",
        "Herzlichen Glückwunsch!",
        "Você merece o melhor.",
        "U bent een trouwe klant.",
        "Merci de votre fidélité.",
        "¡Enhorabuena!",
    ],
    "scarcity": [
        "Reply within 24 hours.",
        "Ihr Konto wird gesperrt.",
        "Seus pontos expiram amanhã.",
        "Uw pas wordt geblokkeerd.",
        "Votre compte sera suspendu.",
        "Es tu última oportunidad.",
    ],
}
CASES = [(text, principle) for principle, texts in EXAMPLES.items() for text in texts]


@pytest.mark.parametrize(("sentence", "principle"), CASES)
def test_each_principle_in_each_language(sentence, principle):
    assert find_cues(sentence) == (principle,)


@pytest.mark.parametrize(
    "sentence",
    [
        "",
        "The insurgent crossed the wet field.",
        "Efeu enthält ein Gift.",
        "Eu li o livro e estive presente.",
        "De vergadering is op dinsdag.",
        "Le train part à midi.",
        "El tren sale a las ocho.",
        "会议在星期二。",
    ],
)
def test_neutral_sentences_have_no_cues(sentence):
    assert find_cues(sentence) == ()


@pytest.mark.parametrize("sentence", ["ULTIMA OPORTUNIDAD", "ur\u200bgent", "Read\u2014urgent"])
def test_accents_and_signs_hide_no_cue(sentence):
    assert find_cues(sentence) == ("scarcity",)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(CASES)), st.text())
def test_cues_survive_case_and_other_text_and_come_in_order(cases, noise):
    found = find_cues(" ".join([noise, *(text.upper() for text, _ in cases)]))
    assert {principle for _, principle in cases} <= set(found)
    assert list(found) == sorted(set(found), key=PRINCIPLES.index)
