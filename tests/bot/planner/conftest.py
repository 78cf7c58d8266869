"""Runs the planner's code in this process, so that hundreds of questions take seconds."""

import io
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from bot.messages import Result
from bot.planner.contents import Contents
from bot.planner.grammar.parser import parse
from bot.planner.replying.wording import state
from bot.planner.schema import Schema
from bot.planner.writing.writer import write
from bot.sandbox.jailed.output import result_of
from bot.tables.measures import Profile
from bot.tables.profile import profile
from bot.tables.table import Table, Upload

TODAY = date(2024, 3, 20)

ORDERS = """order id,date,region,product,category,units,price,revenue,comment
A1,2023-01-05,North,Tea,Leaves,1,2.0,2.0,Arrived late
A2,2023-01-20,North,Coffee,Beans,4,5.0,20.0,
A3,2023-02-11,South,Tea,Leaves,3,2.5,7.5,Add some chocolate to the next order please
A4,2024-02-01,South,Tea,Leaves,6,3.0,18.0,
A5,2024-03-09,West,Cocoa,Beans,6,4.0,24.0,
"""
STAFF = """Name,Department,Gender,Age,MonthlyIncome,Smoker,is_remote,Grade,Floor,Start Year,Bonus
Ada,IT,Female,36,5000,yes,True,A,1,2019,10
Bo,IT,Male,52,7000,no,False,A+,2,2020,
Cy,Sales,Male,24,3000,no,True,A-,2,2020,-5
Di,Sales,Female,61,4000,yes,True,B,3,2022,30
Ed,,Male,45,3500,no,False,A,3,2023,5
"""
BOOKS = """book title,headline,Umsatz,Größe,month,rank
Dune: The First of Six Long Novels,Good,1,10,mar,3
Dune: The First of Six Long Novels,I could not put it down at all last week,2,10,jan,2
Emma (The Annotated Edition For Schools),It was rather too slow for my taste,4,20,feb,1
"""


LINES = """Order ID,Order Date,Ship Date,State,Team,Sales,Returned
1,2023-12-30,2024-01-02,IN,Data,100,No
1,2023-12-30,2024-01-02,IN,Data,50,No
2,2024-02-10,2024-02-15,OR,IT,300,Yes
3,2024-02-11,2024-03-01,CA,Field,20,No
"""

FILMS = """film title,season,genre,ticket type,rating,price
Orbit,2019 Summer,Science fiction,Adult,5,9
Orbit,2019 Summer,Science fiction,Child,3,5
Moss,2020 Spring,Not comedy,Adult,5,9
Tide,2020 Winter,Science fiction,Adult,4,8
Fern,2020 Winter,Drama,Child,2,5
Salt,2020 Winter,Drama,Adult,4,9
"""
CLINIC = """Age,Height (cm),Weight (kg),Test pts,Diagnosis,Round 1,Round 2
30,160,60,7,Flu,Pass,Fail
41,170,80,9,Flu,Pass,
25,180,70,4,Gout,Fail,Fail
"""
DAYS = "day,close,doses,population\n" + "".join(f"2024-01-{n:02},{n % 3},{n * 10},{100 - n}\n" for n in range(1, 13))


class Sheet:
    def __init__(self, name, text, dates=()):
        self.frame = pd.read_csv(io.StringIO(text), parse_dates=list(dates))
        cells = pa.Table.from_pandas(self.frame, preserve_index=False)
        measured = Profile.model_validate(profile(cells, 5))
        table = Table.model_construct(name=name, origin=Upload.model_construct(day=TODAY), **dict(measured))
        self.schema = Schema(table, Contents(cells))

    def read(self, *questions):
        return parse(questions[-1], self.schema, TODAY, questions[:-1])

    def ask(self, *questions):
        query = self.read(*questions)
        *statements, last = write(query, "df", self.schema).splitlines()
        names = {"df": self.frame, "pd": pd, "np": np, "today": TODAY}
        exec("\n".join(statements), names)
        return state(query, Result(**result_of(eval(last, names))), self.schema, has_file=False)


@pytest.fixture(scope="session")
def sheets():
    return {
        "orders": Sheet("sales", ORDERS, ["date"]),
        "staff": Sheet("employees", STAFF),
        "books": Sheet("reviews", BOOKS),
        "films": Sheet("cinema", FILMS),
        "clinic": Sheet("clinic", CLINIC),
        "days": Sheet("days", DAYS, ["day"]),
        "lines": Sheet("shop", LINES, ["Order Date", "Ship Date"]),
    }
