import pytest

from tests.bot.jobs.board import Board


@pytest.fixture
def board():
    return Board()
