from bot.tables.aside import Aside

NOTE = "Figures for the north are estimates, since two shops there closed their books a week late."


def test_titles_notes_headings_and_totals_are_kept_whole_with_their_places(read):
    [sheet] = read(
        "Spending,\nGBP '000,excluding VAT\n\nday,paid,refunded\nRent,,\n2024-01-02,51,1\n2024-01-03,60,4\n"
        f'Total Rent,111,5\n\n"{NOTE}"\n'
    ).sheets
    assert sheet.asides == (
        Aside("above", "Spending"),
        Aside("above", "GBP '000 | excluding VAT"),
        Aside("below", NOTE),
        Aside("heading", "Rent", 0),
        Aside("total", "Total Rent | 111 | 5", 2),
    )


def test_what_is_kept_has_a_budget_and_counts_the_rest(read):
    [sheet] = read("item,n\n" + "Tea,1\n" * 150 + "\n" + "".join(f'"Note {n}: {NOTE}"\n' for n in range(90))).sheets
    assert sum(len(aside.text) for aside in sheet.asides) <= 4000
    assert len(sheet.asides) - 1 + sheet.asides[-1].before == 90


def test_a_form_is_kept_as_its_cells(read):
    [sheet, *_] = read(
        "Claim form\nName,Al Lee,Staff no,17\nTrip,Leeds,Nights,2\nFare,41.5,Hotel,Ibis\nMeals,20,Paid,no\n,,Due,61.5"
    ).sheets
    assert sheet.form[0] == "A1 Claim form"
    assert sheet.form[-1] == "C6 Due|61.5"


def test_a_list_is_no_form(read):
    assert read("Sales\n\nitem,n\nTea,1\nMilk,5\nTotal,6\n").sheets[0].form == ()
