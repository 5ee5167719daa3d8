"""Made-up mail in which one planted sentence decides the label."""

import random

from mailing import prose

from lurelens.data.examples import Example

PLANTS = {
    "phishing": ["Confirm your password now.", "Send your card number now.", "Confirm your card today."],
    "benign": ["Minutes are attached below.", "Agenda is attached here.", "Minutes follow next week."],
}


def planted(count, seed=0):
    generator = random.Random(seed)
    examples = []
    for number in range(count):
        label = ("benign", "phishing")[number % 2]
        sentences = prose(5, generator.random())
        place = generator.randrange(6)
        sentences.insert(place, generator.choice(PLANTS[label]))
        examples.append(Example(sentences, label, {"place": place}))
    return examples
