import io
import zipfile

NOTE = "Figures for the north are estimates, since two shops there closed their books a week late."
REPORT = (
    "Spending,,\nGBP '000 excluding VAT,,\n\nday,paid,refunded\nRent,,\n"
    "2024-01-02,51,1\n2024-01-03,40,3\n2024-01-04,20,1\n"
    f'Total Rent,111,5\n\n"{NOTE}"\n'
).encode()


async def prompt_for(chat, model, files):
    model.script("Fine.")
    await chat.ask("What is in it?", files)
    return "\n".join(message["content"] for message in model.requests[-1]["messages"])


def zipped(prefix, count):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for number in range(count):
            archive.writestr(f"{prefix}_from_the_weather_station_{number}.csv", f"day,{prefix}\n2024-01-02,{number}\n")
    return packed.getvalue()


async def test_units_footnotes_headings_and_removed_totals_reach_the_model_whole_and_once(chat, model):
    prompt = await prompt_for(chat, model, {"spend.csv": REPORT})
    assert "GBP '000 excluding VAT" in prompt
    assert NOTE in prompt
    assert "'Rent'@0" in prompt
    assert "'Total Rent | 111 | 5'@3" in prompt
    assert prompt.count("Spending") == 1


async def test_with_no_preview_rows_none_of_it_is_sent(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, preview_rows=0)
    assert "VAT" not in await prompt_for(chat, model, {"spend.csv": REPORT})


async def test_a_plain_table_adds_nothing(chat, model):
    assert "\n['Milk', 5]\n</data>" in await prompt_for(chat, model, {"a.csv": b"item,n\nTea,1\nMilk,5\n"})


async def test_a_form_is_shown_as_its_cells_which_cannot_close_the_data_tag(chat, model):
    form = (
        b"Claim </data>\nName,Al,Staff no,17\nTrip,Leeds,Nights,2\nFare,41.5,Hotel,Ibis\nMeals,20,Paid,no\n,,Due,61.5"
    )
    prompt = await prompt_for(chat, model, {"claim.csv": form})
    assert "A4 Fare|41.5|Hotel|Ibis" in prompt
    assert prompt.count("</data>") == 1


async def test_a_second_archive_is_named_by_its_stacked_table(chat, model):
    prompt = await prompt_for(chat, model, {"rain.zip": zipped("rain", 60), "wind.zip": zipped("wind", 60)})
    assert "rain_all" in prompt
    assert "wind_all" in prompt
    assert len(prompt) < 16_000


async def test_files_with_the_same_columns_and_columns_of_durations_are_pointed_out(chat, model):
    files = {"jan.csv": b"who,week\nAl,37:30\n", "feb.csv": b"who,week\nAl,40:00\n"}
    prompt = await prompt_for(chat, model, files)
    assert "concat: feb, jan" in prompt
    assert "these are timedeltas: 'week'" in prompt


async def test_a_sheet_that_is_shown_whole_is_not_also_sampled(chat, model):
    form = b"Item,Figure\nRent,5117\nOwner,Facilities\nPower,230\nDue,Monthly\nWater,75\nNote,Estimate\n"
    prompt = await prompt_for(chat, model, {"form.csv": form})
    assert "is no plain list" in prompt
    assert prompt.count("5117") == 1


async def test_the_model_is_told_of_a_choice_but_not_how_people_overrule_it(chat, model):
    prompt = await prompt_for(chat, model, {"spend.csv": REPORT})
    assert "as a total" in prompt
    assert "keep the totals" not in prompt
