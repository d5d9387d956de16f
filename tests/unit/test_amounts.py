import pytest

from core.model.errors import InputError
from core.reasoners.english.amounts import amount_in, find_amounts, read_amount


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        *(("$340k", "340000 USD"), ("£1,350", "1350 GBP"), ("CHF 19.50", "19.5 CHF")),
        *(("€48.500", "48500 EUR"), ("48.250 euros", "48250 EUR"), ("$1.500", "1500 USD")),
        *(("$3.459", "3.459 USD"), ("3.142", "3.142"), ("0.125", "0.125"), ("1.500 kg", "1.5 kg")),
        *(("1.234,56", "1234.56"), ("1,234.56", "1234.56"), ("1.234.567", "1234567")),
        *(("12,50 €", "12.5 EUR"), ("1 234 567 €", "1234567 EUR"), ("CHF 1'250.50", "1250.5 CHF")),
        *(("₹12,34,567", "1234567 INR"), ("5 lakh rupees", "500000 INR"), ("$.99", "0.99 USD")),
        *(("2.5k", "2500"), ("1.2m", "1200000"), ("€1.250m", "1250000 EUR")),
        *(("£46.5 million", "46500000 GBP"), ("12 grand", "12000"), ("$2bn", "2000000000 USD")),
        *(("75 quid", "75 GBP"), ("$40 CAD", "40 CAD"), ("A$40", "40 AUD"), ("-$18", "-18 USD")),
        *(("500mg", "500 mg"), ("18mm", "18 mm"), ("15%", "15 %"), ("ten per cent", "10 %")),
        *(("twenty-five", "25"), ("fifteen hundred", "1500"), ("a hundred and fifty", "150")),
        *(("two hundred thousand dollars", "200000 USD"), ("€1,5 mn", "1500000 EUR")),
        *(("3 hundred thousand euros", "300000 EUR"), ("a dozen", "12")),
        *(("half a million", "500000"), ("three quarters of a million", "750000")),
        *(("one point five million", "1500000"), ("two and a half thousand", "2500")),
        *(("a million and a half", "1500000"), ("five dollars and fifty cents", "5.5 USD")),
        ("one million two hundred and five thousand three hundred", "1205300"),
    ],
)  # fmt: skip
def test_an_amount_is_read_whole(text, meant):
    amount = read_amount(text)
    assert f"{amount.digits} {amount.unit}".strip() == meant


@pytest.mark.parametrize("text", ["", "lots", "40 patients", "1,23,4", "1.2.3", "5 or 6", "9" * 40])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="as an amount"):
        read_amount(text)


def test_amounts_are_found_with_their_places():
    text = "one of us paid £1,350. In week 12 300 came, for two hundred euros"
    found = [text[each.start : each.end] for each in find_amounts(text)]
    assert found == ["£1,350", "12", "300", "two hundred euros"]


def test_digits_inside_names_and_versions_are_no_amount():
    assert find_amounts("S3, v2, 2.3.1 and 4th") == []


def test_words_picked_out_of_a_text_are_read_with_the_rest_of_their_amount():
    assert str(amount_in("3 hundred", context="it is 3 hundred thousand euros")) == "€300,000"
    assert str(amount_in("about twelve people")) == "12"
