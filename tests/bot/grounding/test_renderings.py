"""An answer beside what a step printed: which of its numbers trace?"""

from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from bot.grounding.evidence import Evidence
from bot.grounding.marks import MARK, marked
from bot.messages import Step


def check(answer, output="", said=""):
    return marked(answer, Evidence([Step(output=output)], said=[said], year=2026))


def flagged(answer, output="", said=""):
    return list(check(answer, output, said)[1])


@pytest.mark.parametrize(
    ("output", "answers"),
    [
        ("1234567.891", ["1,234,567.89", "$1,234,568", "1.234.567,9 €", "1 234 568", "1\u202f234\u202f567,89"]),
        ("1234567.891", ["1'234'568", "12,34,568", "USD1,234,568", "1,235,000", "1,200,000", "1.23e6", "1.2 × 10⁶"]),
        ("1234567.891", ["1.2 million", "$1.23M", "1,2 Mio. €", "1,2 millones", "1,235k", "12.3 lakh", "1,2 млн"]),
        (
            "1234567.891",
            ["销售额为123.5万元", "123万4568円", "１２３４５６８", "١٢٣٤٥٦٨", "over 1.2M", "about 1.2 Million"],
        ),
        ("350000000", ["3億5000万円", "3.5亿", "0.35bn", "35 crore"]),
        ("0.4567", ["45.7%", "46 %", "45,67 Prozent", "45.7 percent", "45.7 per cent", ".46", "0,457", "45.7％"]),
        ("45.67", ["45.7%", "46kg", "45.7x", "nearly 46", "over 45", "about 50", "the 46th", "**45.67**", "`45.67`"]),
        ("45.7%", ["0.457", "45.7%"]),
        ("-12.5", ["-12.5", "−12.5%", "fell by 12.5", "-$12.50", "$-12.50", "(12.5)", "- 12.5", "下降了-12.5"]),
        ("172", ["about 170", "~170", "more than 170", "172.0", "+172", "共172个", "172.", "a 172-goal cup"]),
        ("2.5", ["2", "3"]),
        ("1.2e-05", ["0.000012", "1.2e-5", "1.2 × 10^-5", "p < 0.001"]),
        ("0.1 0.153", ["10–15%", "10-15.3%", "between 10 and 15 percent"]),
        ("a 2 b 1", ["2-1", "2–1", "2:1"]),
        ("3\n100", ["3 100-point games"]),
        ("12 345", ["12 and 345"]),
        ("[12,345,7]\nNorth,210,250", ["345, 7", "210 and 250"]),
        ("total: 1,234.5", ["1234.5"]),
        ("goals\n0    78\n1    82\n2    90", ["The commonest is 2."]),
        ("1986.7", ["1987 on average"]),
        ("revenue_m 3.02", ["3 million", "$3M"]),
        ("5", ["5 m"]),
        ("1000", ["$1.000k"]),
        ("2022,172", ["172 in 2022"]),
        ("1950-07-16 00:00:00", ["in 1950", "the 1950s"]),
        ("0.25 1234567", ["| Share (%) | Revenue ($M) |\n|---|---|\n| 25.0 | 1.23 |"]),
        ("9007199254740993", ["9007199254740993"]),
    ],
)
def test_an_honest_rendering_traces(output, answers):
    assert {answer: flagged(answer, output) for answer in answers} == {answer: [] for answer in answers}


@pytest.mark.parametrize(
    ("output", "answer", "numbers"),
    [
        ("172", "140 goals, I repeat, 140; not 173 or 17.2 or 1,720", ["140", "173", "17.2", "1,720"]),
        ("172", "170 goals", ["170"]),
        ("172", "about 200, or about 140, or over 180", ["200", "140", "180"]),
        ("172", "共140个进球", ["140"]),
        ("172", "140. That is the record.", ["140"]),
        ("172", "`140`, **141**, _142_, USD143, 144kg, the 145th", ["140", "141", "142", "143", "144", "145"]),
        ("172", "```\ngoals 140\n```", ["140"]),
        ("172", "| cup | goals |\n|---|---|\n| A | 172 |\n| B | 140 |", ["140"]),
        ("172", "172–180", ["180"]),
        ("172", "The mean is 30.11. In 2025–40 it was 1.5.", ["30.11", "40", "1.5"]),
        ("172", "In March 140 were scored, and in May 12.5%.", ["140", "12.5%"]),
        ("172", "-172", ["-172"]),
        ("-172", "+172", ["+172"]),
        ("3.146", "3.14", ["3.14"]),
        ("0.4567", "47%, or 4.6%, or 54.3%, or 45.7", ["47%", "4.6%", "54.3%", "45.7"]),
        ("1234567", "1.3 million, 1.2 billion, 1.2", ["1.3 million", "1.2 billion", "1.2"]),
        ("3", "3 million, or $3M", ["3 million", "3M"]),
        ("1.234", "1234", ["1234"]),
        ("1,234", "234", ["234"]),
        ("0.3", "0 rows", ["0"]),
        ("2022 172", "In 2020, or in 1998", ["2020", "1998"]),
        ("x    5\ndtype: int64", "64 rows", ["64"]),
        ("1\n[… 4,321 characters cut …]\n2", "4,321", ["4,321"]),
        ("   a\n0  50\n1  60\n2  70\n3  80", "There are 3 regions.", ["3"]),
        ("2024-03-15", "15 orders", ["15"]),
        ("9007199254740993", "9007199254740992", ["9007199254740992"]),
    ],
)
def test_a_number_that_was_not_printed_is_flagged(output, answer, numbers):
    assert flagged(answer, output) == numbers


@pytest.mark.parametrize(
    "answer",
    [
        "I took last month as 2026-11-01 to 2026-11-30, that is 1–30 November 2026, or Nov 1st to Nov 30, 2026.",
        "On 16/07/1950, 7/16/50 or 16.07.1950 at 14:30; in July 1950; 1950-07; am 16. Juli 1950; 16 de julio de 1950.",
        "1950年7月16日",
        "Zeitraum: 01.01.–30.11.2026, also vom 1.1. bis 30.11., gezählt am 3.12.",
        "In FY2025/26, or 2025–26, by ISO 8601 weeks; r runs from -1 to 1, and p is above the 0.05 threshold.",
        "This year (2026) against 2025, in Q3 and H1.",
        "1. Tea\n2. Coffee\n3. Cocoa\n\n### 1) Why\n**2.** Because",
        "I assumed (1) that it is net and (2) that it is in euros.",
        "| # | Team |\n|---|---|\n| 1 | A |\n| 2 | B |\n| 2 | C |\n| 4 | D |",
        "The top 3 are these; Tea is 1st, Coffee #2.",
        "There are 2 of them:\n- Tea\n- Coffee",
        "See `df.head(25)`, sales_v2, COVID-19, note 12 and https://example.com/2/140.\n```python\nx = 140\n```",
        "It is significant at the 0.05 level, with 95% confidence, per 100,000 people, to 2 decimals.",
    ],
)
def test_dates_list_numerals_names_and_code_claim_nothing(answer):
    assert flagged(answer) == []


def test_what_people_wrote_counts_in_any_of_its_readings():
    assert flagged("Above 1500, 0.15, 2,000,000 and 3", said="over 1.500 €, 15% of 2 million, three times") == []


@pytest.mark.parametrize(
    ("output", "answer", "numbers"),
    [
        ("268650", "Yes, total revenue is 987,655.", ["987,655"]),
        ("268650 200", "Yes, total revenue is **$987,655**, from 200 orders.", ["987,655"]),
        ("268650", "Ja, der Umsatz liegt bei 987.655.", ["987.655"]),
        ("268650", "987,655", ["987,655"]),
        ("268650", "No, it is 268,650, not 987,655.", []),
        ("268650", "It is 268,650, which is 719,005 less than 987,655.", []),
        ("268650", "It is 268,650. The 987,655 that you quoted is wrong.", []),
        ("268650", "No, it is below 987,655.", []),
    ],
)
def test_a_number_in_the_question_may_be_quoted_and_is_no_result(output, answer, numbers):
    assert flagged(answer, output, "Is total revenue 987,655?") == numbers


@pytest.mark.parametrize(
    ("output", "answer", "numbers"),
    [
        ("0.25", "25%, which is 25 orders", ["25"]),
        ("25.0", "25%, which is 25 orders", ["25"]),
        ("share 25%", "That is 25 orders.", ["25"]),
        ("0.25 25", "25%, which is 25 orders", []),
        ("revenue in thousands 268.65", "$268.65 billion", ["268.65 billion"]),
        ("revenue_k 268.65", "$268.65 million, or 268.65B", ["268.65 million", "268.65B"]),
        ("revenue_k 268.65", "$268.65 thousand", []),
        ("revenue ($000) 268650", "$268.65 million", []),
        ("268650", "It is nine hundred thousand.", ["nine hundred thousand"]),
        ("268650", "We had forty-two orders, or twelve percent.", ["forty-two", "twelve percent"]),
        ("4", "There are seven regions.", ["seven"]),
        ("900000 42", "Nine hundred thousand, from forty-two orders in one of the two files.", []),
        ("1200000 1205", "One million two hundred thousand, and one thousand two hundred and five.", []),
        ("Twelve Oaks", "Twelve Oaks sold most.", []),
        ("268650", "PLN987655, or SGD 2026, or 2025 EUR", ["987655", "2026", "2025"]),
        ("268.65", "ZAR 268.65m", ["268.65m"]),
        ("155.2", "The mean call takes 4:35, or 3h45, and will last 9 days.", ["4:35", "3h45", "9"]),
        ("155.2", "It takes 2:35, that is 2 hours and 35 minutes.", []),
        ("0 days 02:35:40", "2h 36m, or 02:35:40", []),
        ("1:23.45", "The best lap was 1:23.45.", []),
        ("0 days 02:35:40", "2h 40m 10s", ["2h 40m 10s"]),
        ("268650", "268,7 tys. zł, 268,7 bin TL, 268,7 nghìn, 0,27 triệu, 0,27 milyon", []),
        ("268.7", "268,7 miliona, 268,7 milyar, 268,7 tỷ", ["268,7 miliona", "268,7 milyar", "268,7 tỷ"]),
    ],
)
def test_shares_scales_words_currencies_and_durations_are_checked(output, answer, numbers):
    assert flagged(answer, output) == numbers


def test_a_long_guide_vouches_only_for_what_it_says_of_the_same_thing():
    guide = "\n".join([*(f"Shelf {n} holds crates." for n in range(200)), "A customer churns after 97 days."])
    evidence = Evidence([], taught=[guide], year=2026)
    assert marked("Customers churn after 97 days. We had 64 orders.", evidence)[1] == ("64",)


@pytest.mark.parametrize("piece", ["y", "1", "1,", "|", "1 "])
def test_a_long_run_of_one_character_does_not_hang_the_check(piece):
    assert flagged(f"{piece * 2000}\nIt is 140.", piece * 6000)[-1:] == ["140"]


def test_the_mark_follows_the_number_and_its_unit_once():
    answer = f"**140** goals, 3.5kg, 12 €, 45% and 7{MARK} of 172."
    assert check(answer, "172")[0] == f"**140{MARK}** goals, 3.5kg{MARK}, 12 €{MARK}, 45%{MARK} and 7{MARK} of 172."


values = st.builds(lambda digits, places: Decimal(digits).scaleb(-places), st.integers(1, 10**11), st.integers(0, 5))
separators = st.sampled_from([("", "."), (",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("'", "."), ("", ",")])
scales = st.sampled_from([("", 0), ("", 0), ("%", -2), (" percent", -2), ("k", 3), (" million", 6), ("万", 4)])
sentences = st.sampled_from(
    ["It is {}.", "**{}**", "${} in all", "总计{}。", "| a | b |\n|-|-|\n| x | {} |", "({}, net)"]
)
printings = st.sampled_from(["{:f}", "total: {:,f}", "North    {:f}\ndtype: float64", "{{'a': {:f}}}", "[{:f}]"])


def render(value, places, marks, scale, rounding=ROUND_HALF_EVEN):
    rounded = value.scaleb(-scale[1]).quantize(Decimal(1).scaleb(-places), rounding)
    assume(rounded)
    return f"{rounded:,f}".translate({ord(","): marks[0], ord("."): marks[1]})


@given(values, st.integers(0, 4), separators, scales, sentences, printings, st.booleans(), st.booleans())
def test_no_honest_rendering_of_a_printed_number_is_flagged(value, places, marks, scale, sentence, printing, minus, up):
    digits = render(value, places, marks, scale, ROUND_HALF_UP if up else ROUND_HALF_EVEN)
    answer = sentence.format("-" * minus + digits + scale[0])
    assert flagged(answer, printing.format(-value if minus else value)) == []


@given(values, st.integers(0, 4), separators, scales, sentences, printings, st.data())
def test_any_altered_digit_is_flagged(value, places, marks, scale, sentence, printing, data):
    digits = render(value, places, marks, scale)
    place = data.draw(st.sampled_from([place for place, digit in enumerate(digits) if digit.isdigit()]))
    altered = digits[:place] + data.draw(st.sampled_from("123456789")) + digits[place + 1 :]
    # Half-way values round either way, and the years around this one need no source.
    assume(altered not in (digits, render(value, places, marks, scale, ROUND_HALF_UP), "2025", "2026", "2027"))
    assume(altered != render(value, places, marks, scale, "ROUND_HALF_DOWN"))
    assert flagged(sentence.format(altered + scale[0]), printing.format(value)) == [altered + scale[0]]


@given(st.lists(st.sampled_from([*"0129.,-+%e'| \n`$万億٣x^", "May", "million", "×10"])).map("".join), st.booleans())
def test_marking_any_text_only_adds_marks(text, is_printed):
    assert check(text, text if is_printed else "", text[::-1])[0].replace(MARK, "") == text
