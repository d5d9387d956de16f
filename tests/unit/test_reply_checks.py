"""What a reply may say, given its sources."""

from datetime import date

import pytest

from core.reasoners.checking.support import Source, unsupported

# A Monday.
SAID, TODAY = date(2026, 3, 2), date(2026, 5, 20)
KNOWN = ("Dario", "Kelp", "Priya Nair", "王芳", "李伟")


def faults(source, reply):
    return unsupported(reply, [Source("?", TODAY), Source(source, SAID)], KNOWN)


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("Dario manages Kelp", "Dario does. Nobody else is named, as far as I know."),
        ("Dario manages Kelp", "Yes. Kelp is Dario's. Currently he manages Kelp alone."),
        ("Dario manages Kelp", "Ownership hasn't changed:\n1. Dario\n2. Perhaps others may help"),
        ("Dario manages Kelp", "Lo lleva Dario. Tienes que hablar con él."),
        ("Dario manages Kelp", "Die Leitung des Projekts Kelp liegt bei Dario."),
        ("Dario manages Kelp", "C'est Dario qui s'en occupe. Demandez-lui."),
        ("Маяком руководит Анна", "Проект Маяк сейчас у Анны, она им руководит."),
        ("灯塔项目由王芳负责", "王芳负责这个项目。"),
        ("the wifi is slow, says ana", "The Wi-Fi is slow, according to Ana. OK?"),
        ("the first day cost 3400", "The retest's price isn't known; the first day cost 3,400."),
        ("budget is 150k", "El presupuesto es de 150.000 €."),
        ("budget 1500000", "It's $1.5 million, or 1.5M."),
        ("budget 1500000", "Le budget est de 1 500 000 €."),
        ("llevo 40,5 km", "You have run 40.50 km."),
        ("we need twelve chairs", "You need 12 chairs."),
        ("we need 12 chairs", "Hacen falta doce sillas para la sala."),
        ("we're on v2.14.3, see PAY-432", "Version 2.14.3, in PAY-432."),
        ("call 020 7946 0958", "The number is 020 7946 0958."),
        ("due 2026-10-07", "It's due on Wednesday, October 7th, 2026."),
        ("due 2026-10-07", "Es el miércoles 7 de octubre."),
        ("due 2026-10-07", "Der Termin ist am 7. Oktober, also am 07.10.2026."),
        ("due 2026-10-07", "Срок — 7 октября, это будет среда."),
        ("due 2026-10-07", "截止日期是2026年10月7日。"),
        ("due 2026-10-07", "7/10, in October."),
        ("la revisión es el 7 de octubre a las 9.40", "It is on 7 Oct at 9:40 am."),
        ("moved to 18.20", "It's at 6:20 pm, so 18:20."),
        ("standup at 9", "At 09:00."),
        ("Wed 2026-03-04 18:00", "A las 6 de la tarde."),
        ("I'll send it friday", "By Friday 6 March."),
        ("I'll send it tomorrow", "On Tuesday, 3 March."),
        ("lo mando mañana", "Lo manda el martes 3 de marzo."),
        ("back on the 18th", "On 18 March."),
        ("back in two weeks", "Around 16 March."),
        ("launch is 2026-05-25", "In 5 days."),
        (
            "see https://example.com/a?b=1.",
            "It's here: https://example.com/a?b=1 (on example.com).",
        ),
    ],
)
def test_an_ordinary_reply_raises_no_alarm(source, reply):
    assert faults(source, reply) == []


@pytest.mark.parametrize(
    ("source", "reply", "fault"),
    [
        ("Dario manages Kelp", "Marta manages Kelp.", "Marta"),
        ("Dario manages Kelp", "Kelp is run by Marta.", "Marta"),
        ("Dario manages Kelp", "Priya runs it.", "Priya"),
        ("Dario manages Kelp", "Jennifer runs it.", "Jennifer"),
        ("Dario manages Kelp", "Dario Fo does.", "Fo"),
        ("Dario manages Kelp", "Lo lleva Daria, que es la jefa.", "Daria"),
        ("Dario manages Kelp", "Die Leitung liegt bei Priya.", "Priya"),
        ("Маяком руководит Анна", "Им сейчас руководит Борис.", "Борис"),
        ("灯塔项目由王芳负责", "李伟负责这个项目。", "李伟"),
        ("the first day cost 3400", "It cost 4,300.", "4,300"),
        ("budget is 150k", "The budget is 150 euros.", "150"),
        ("budget is 150k", "It is two hundred thousand.", "200000"),
        ("the code is 5182", "El código es ٥١٨٣.", "5183"),
        ("due 2026-10-07", "It's due on October 8.", "october 8"),
        ("due 2026-10-07", "Es el 7 de noviembre.", "7 de noviembre"),
        ("due 2026-10-07", "It's due on 7 October 2027.", "2027"),
        ("due 2026-10-07", "截止日期是10月8日。", "10月8日"),
        ("I'll send it friday", "She'll send it on Thursday.", "thursday"),
        ("I'll send it friday", "By 5 March.", "5 march"),
        ("moved to 18:20", "It's at 18:30.", "18:30"),
        ("moved to 18:20", "It's at 6:20 am.", "6:20 am"),
        (
            "see https://example.com/a",
            "See https://example.com/a?d=x.",
            "https://example.com/a?d=x",
        ),
        ("see https://example.com/a", "Sign in at example.org/a", "example.org/a"),
        ("write to ana@example.com", "Write to bo@example.com.", "bo@example.com"),
    ],
)
def test_what_no_source_says_is_found(source, reply, fault):
    assert faults(source, reply) == [fault]


@pytest.mark.parametrize(
    "piece", ["1", "1,", "1 ", "a.", "a-", "a@", "Ab ", "1 may ", "é\u0301", "月1"]
)
def test_a_fault_is_found_after_long_odd_text(piece):
    assert "Zed" in faults(piece * 5000, piece * 300 + " and it is Zed")
