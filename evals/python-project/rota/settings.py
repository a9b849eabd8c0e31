DEBUG = True
DATA_FILE = "shifts.json"
MAX_SHIFT_HOURS = 6
REMINDER_URL = "http://localhost:9000/remind"
