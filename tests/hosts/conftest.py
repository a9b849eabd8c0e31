import os

import pytest
from machine import Machine
from model import Model


@pytest.fixture
def model():
    model = Model(os.environ["SCRIPTED_MODEL_BIN"])
    yield model
    model.close()


@pytest.fixture
def machine(tmp_path, model):
    machine = Machine(tmp_path, model)
    yield machine
    print(machine.output(), *(terminal.text() for terminal in machine.terminals), sep="\n")
    print(*(log.read_text() for log in machine.home.glob(".handraise/*.log")))
    machine.close()
