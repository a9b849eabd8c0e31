from flask import Flask, render_template, request

from rota.planner import assign
from rota.storage import load_shifts, save_shifts

app = Flask(__name__)


@app.get("/")
def index() -> str:
    return render_template("index.html", shifts=load_shifts())


@app.post("/signup/<int:number>")
def signup(number: int) -> str:
    shifts = load_shifts()
    assign(shifts[number], request.form["name"])
    save_shifts(shifts)
    return "Thanks"
