"""The made-up business: accounts, sales, customers and invoices, and the report file."""

import csv
from pathlib import Path
from random import Random

ACCOUNTS = ("auto_bot", "ops", "ada")
PERIODS = ("Today", "Yesterday", "Last week", "Last month")
FORMATS = {"CSV": ".csv", "Excel": ".xlsx"}
SALES_COLUMNS = ("Order", "Customer", "Product", "Units", "Amount")
_PRODUCTS = {"Desk lamp": 39.5, "Monitor arm": 84.0, "Office chair": 219.0, "Keyboard": 57.25, "Whiteboard": 126.0}
_CITIES = ("Lisbon", "Toronto", "Osaka", "Nairobi", "Hamburg", "Denver", "Lyon", "Perth", "Bergen", "Austin")
_NAMES = (
    *("Acme Supplies", "Alder Books", "Birch Dental", "Bright Foods", "Cedar Hotels", "Cobalt Labs", "Delta Freight"),
    *("Dune Travel", "Echo Media", "Elm Bakery", "Falcon Tools", "Fern Studio", "Garnet Legal", "Grove Farms"),
    *("Harbor Marine", "Hazel Clinic", "Indigo Print", "Ivory Homes", "Jade Garden", "Juniper Toys", "Kestrel Air"),
    *("Lark Music", "Linden School", "Maple Motors", "Meadow Dairy", "Nimbus Energy", "Oak Joinery", "Onyx Fitness"),
    *("Pine Outdoor", "Quartz Optics", "Raven Security", "Sage Pharmacy", "Summit Steel", "Tulip Florist"),
    *("Umber Paints", "Vista Cinemas", "Willow Textiles", "Xenon Lighting", "Yarrow Tea", "Zenith Sports"),
)

Sale = tuple[str, str, str, int, float]


def sales(seed: int, period: str) -> list[Sale]:
    random, rows = Random(f"{seed} {period}"), []
    first = random.randrange(10_000, 90_000)
    for number in range(random.randint(5, 8) + 4 * max(0, PERIODS.index(period) - 1)):
        product, units = random.choice(list(_PRODUCTS)), random.randint(1, 40)
        rows.append((f"SO-{first + number}", random.choice(_NAMES), product, units, units * _PRODUCTS[product]))
    return rows


def customers(seed: int) -> list[dict[str, str]]:
    random = Random(f"{seed} customers")
    return [
        {
            "Name": name,
            "City": random.choice(_CITIES),
            "Phone": f"555-{random.randrange(100, 200):04d}",
            "Balance": f"{random.uniform(0, 9000):,.2f}",
        }
        for name in _NAMES
    ]


def invoices(seed: int) -> list[dict[str, str]]:
    random = Random(f"{seed} invoices")
    numbers = sorted(random.sample(range(100, 10_000), random.randint(19, 38)))
    return [
        {"Invoice": f"{number:05d}", "Customer": name, "Amount": f"{random.uniform(-150, 900):.2f}"}
        for number, name in zip(numbers, random.sample(_NAMES, len(numbers)), strict=True)
    ]


def report_path(folder: str, typed: str, file_format: str) -> Path:
    """Where a typed path leads; a ValueError holds the message for the user."""
    typed, suffix = typed.strip(), FORMATS[file_format]
    if not typed or typed.endswith(("/", "\\")):
        raise ValueError("Enter a file name.")
    try:
        path = Path(folder, Path(typed if typed.lower().endswith(suffix) else typed + suffix).expanduser())
        if not path.parent.is_dir():
            raise ValueError("That folder does not exist.")
        if path.is_dir():
            raise ValueError("That is a folder, not a file.")
    except (OSError, RuntimeError):
        raise ValueError("That path is not valid.") from None
    return path.absolute()


def write_report(path: Path, period: str, rows: list[Sale]) -> None:
    if path.name.lower().endswith(".csv"):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([SALES_COLUMNS, *rows])
        return
    from openpyxl import Workbook  # slow to import

    book = Workbook()
    book.active.title = period
    for row in (SALES_COLUMNS, *rows):
        book.active.append(row)
    book.save(path)
