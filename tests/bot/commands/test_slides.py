import io
import zipfile

import docx
import openpyxl
import pptx
import pytest
from pptx.enum.chart import XL_CHART_TYPE

from bot.pins.schedules import post_due
from bot.turn import take_turn
from tests.fakes.openai import run
from tests.rig import SALES, Recorder, notices_of

FILES = {"sales.csv": SALES}


async def slides_of(chat, answer):
    [file] = answer.files
    return list(pptx.Presentation(io.BytesIO(await chat.read(file))).slides)


def words_on(slide):
    return " ".join(shape.text_frame.text for shape in slide.shapes if shape.has_text_frame)


def charts_on(*slides):
    return [shape.chart for slide in slides for shape in slide.shapes if shape.has_chart]


def template(colour="AA1122"):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Secret plan"
    deck.slide_master.background.fill.solid()
    deck.slide_master.background.fill.fore_color.rgb = pptx.dml.color.RGBColor.from_string(colour)
    deck.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(potx := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"presentation.main+xml", b"template.main+xml"))
    return potx.getvalue()


def unpacked(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


async def test_a_deck_has_a_finding_a_native_chart_a_source_and_the_steps_with_no_model(planner):
    await planner.ask("bar chart of total revenue by region", {"sales.csv": SALES + b"=1+1,Tea,5\n"})
    _, slide = await slides_of(planner, await planner.ask("slides"))
    [chart] = charts_on(slide)
    assert slide.shapes.title.text == "North has the highest total revenue"
    assert dict(zip(chart.plots[0].categories, chart.series[0].values, strict=True)) == {
        "North": 40,
        "South": 25,
        "=1+1": 5,
    }
    assert "Source: sales.csv" in words_on(slide)
    assert "groupby" in slide.notes_slide.notes_text_frame.text
    sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    assert (sheet["A4"].value, sheet["A4"].data_type) == ("=1+1", "s")


async def test_a_bars_label_has_the_decimals_that_its_axis_leaves_out(chat, model):
    code = "plt.bar(['a', 'b'], [0.004, 0.125]); plt.gca().yaxis.set_major_formatter('{x:.0%}')"
    model.script(run(code), "It is drawn.", "no outline")
    await chat.ask("Draw it", FILES)
    [chart] = charts_on(*await slides_of(chat, await chat.ask("slides")))
    assert chart.series[0].data_labels.number_format == "0.00%"


async def test_five_kinds_are_native_others_are_pictures_and_a_warning_is_on_each_slide(chat, model):
    code = "s = df.groupby('region').revenue.sum()\n"
    code += "for kind in 'bar line area pie box'.split(): plt.figure(); s.plot(kind=kind)\n"
    model.script(run(code + "df.plot.scatter('revenue', 'revenue')"), *["It will be 977."] * 2, "no outline")
    await chat.ask("Draw it", FILES)
    _, *slides = await slides_of(chat, await chat.ask("slides"))
    kinds = "COLUMN_CLUSTERED", "LINE", "AREA_STACKED", "PIE", "XY_SCATTER"
    assert [chart.chart_type for chart in charts_on(*slides)] == [XL_CHART_TYPE[kind] for kind in kinds]
    assert [shape.image.ext for shape in slides[4].shapes if hasattr(shape, "image")] == ["png"]
    assert all("No step computed these numbers: 977" in words_on(slide) for slide in slides)


async def test_an_uploaded_template_gives_the_theme_until_it_is_forgotten(planner):
    assert "now get the look of" in (await planner.ask("", {"brand.potx": template()}, thread="other")).text
    await planner.ask("total revenue by region", FILES)
    deck = unpacked(await planner.read((await planner.ask("slides")).files[0]))
    assert b"AA1122" in deck
    assert b"Secret plan" not in deck
    assert "not a presentation" in (await planner.ask("", {"broken.pptx": b"words"}, thread="other")).text
    await planner.ask("forget: theme")
    assert b"AA1122" not in unpacked(await planner.read((await planner.ask("slides")).files[0]))


async def test_a_theme_past_the_limit_is_refused(open_chat):
    chat = await open_chat(max_theme_mb=0.001)
    assert "THREADSHEET_MAX_THEME_MB" in (await chat.ask("", {"brand.potx": template()})).text


async def test_slides_of_pins_are_fresh_and_can_be_scheduled(planner):
    await planner.ask("total revenue by region", FILES)
    await planner.ask("pin: regions")
    assert "**slides: regions** in" in (await planner.ask("schedule: slides: regions every Monday 09:00")).text
    await planner.ask("", {"sales.csv": SALES + b"South,Tea,75\n"}, thread="upload")
    answers = []

    async def ask(question):
        answers.append(await take_turn(question, planner.services, Recorder({})))

    await post_due(planner.services, ask, now=4e9)
    _, slide = await slides_of(planner, answers[0])
    assert slide.shapes.title.text == "Regions: South is the highest of 2, at 100, up 75 (+300.0%) since the last run"
    assert "I removed" in (await planner.ask("forget: schedule slides")).text


@pytest.mark.parametrize(
    "code",
    [
        """
import pptx; deck = pptx.Presentation(); title = deck.slides.add_slide(deck.slide_layouts[5]).shapes.title
title.text = 'Kept words'; title.text_frame.paragraphs[0].runs[0].hyperlink.address = 'https://example.com'
deck.save('a.pptx')""",
        """
import docx; from docx.oxml import parse_xml; from docx.oxml.ns import nsdecls
paper = docx.Document(); line = paper.add_paragraph('Kept words')
for piece in ('<w:fldChar w:fldCharType="begin"/>', '<w:instrText>INCLUDE</w:instrText>',
        '<w:instrText>TEXT "https://example.com"</w:instrText>', '<w:fldChar w:fldCharType="end"/>'):
    line._p.append(parse_xml(f'<w:r {nsdecls("w")}>{piece}</w:r>'))
paper.save('a.docx')""",
    ],
    ids=["deck", "Word"],
)
async def test_a_cells_deck_or_word_file_loses_what_reaches_outside(cell, chat, code):
    step = await cell(code, FILES)
    data = await chat.read(file := step.files[0])
    (docx.Document if file.name.endswith("docx") else pptx.Presentation)(io.BytesIO(data))
    assert b"Kept words" in unpacked(data)
    assert b"example.com" not in unpacked(data)
    assert "I took out its" in notices_of(step)[0]


async def test_a_dark_theme_with_a_low_title_gives_slides_that_can_be_read(planner):
    deck = pptx.Presentation()
    deck.slide_master.element.xpath("p:txStyles/p:bodyStyle/a:lvl1pPr//a:schemeClr")[0].set("val", "bg1")
    title = deck.slide_layouts[5].placeholders[0]
    title.left, title.top, title.width, title.height = (pptx.util.Pt(one) for one in (40, 200, 600, 100))
    deck.save(saved := io.BytesIO())
    await planner.ask("", {"dark.pptx": saved.getvalue()}, thread="other")
    await planner.ask("bar chart of total revenue by region", FILES)
    _, slide = await slides_of(planner, await planner.ask("slides"))
    title, chart, source = (one for one in slide.shapes if one == slide.shapes.title or not one.is_placeholder)
    assert title.top + title.height <= chart.top
    fonts = chart.chart.font, source.text_frame.paragraphs[0].runs[0].font
    assert {font.color.theme_color.name for font in fonts} == {"BACKGROUND_1"}


async def test_a_long_table_is_whole_under_its_finding_and_one_value_is_shown_large(planner):
    shops = "shop,net_sales\n" + "".join(f"shop {number},{number}\n" for number in range(120))
    await planner.ask("net sales by shop", {"shops.csv": shops.encode()})
    await planner.ask("total net sales")
    _, *slides, last = await slides_of(planner, await planner.ask("slides"))
    tables = [shape.table for slide in slides for shape in slide.shapes if shape.has_table]
    assert [row.cells[1].text for one in tables for row in list(one.rows)[1:]] == [str(119 - n) for n in range(120)]
    assert slides[0].shapes.title.text.startswith("The total net sales by shop: shop 119 is the highest of 120, at 119")
    assert {"The total net sales is 7,140", "7,140"} <= {shape.text_frame.text for shape in last.shapes}
    assert "I read this as" in last.notes_slide.notes_text_frame.text


async def test_a_pin_with_no_columns_gets_a_slide_and_a_minus_stays_with_its_number(chat, model):
    for name, code in ("bare", "df[[]]"), ("loss", "print('A loss of', -int(df.revenue.sum()))"):
        model.script(run(code), "Here it is.")
        await chat.ask("Show it", FILES, thread=name)
        await chat.ask(f"pin: {name}", thread=name)
    _, bare, loss = await slides_of(chat, await chat.ask("slides: bare, loss"))
    assert (bare.shapes.title.text, loss.shapes.title.text) == ("Bare", "Loss: A loss of −65")
