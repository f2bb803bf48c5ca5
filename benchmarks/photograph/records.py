"""Made-up records that are hard to read exactly: signs, lone digits, leading zeros, accents, gaps and long notes."""

import random
import unicodedata
from datetime import date, timedelta

GIVEN = "Ada,Bo,Chloé,Dev,Eun-ji,Farid,Inès,Jürgen,Lily,María José,Noël,Olli,Søren,Will,Zoë,Ian"
FAMILY = "Okafor,Lind,Müller,O'Neill,van der Berg,Ibáñez,Li,Haddad,Gonçalves,McIlroy,Park,Lefèvre,Illing"
CITIES = "Zürich,São Paulo,Rome,Malmö,New York,Oslo,Bogotá,Lille,Köln,St. Louis,Montréal,Ulm,La Coruña,Cork"
THINGS = "Oak frame,Hinge,Lamp oil,Bolt M10,Café table,Wool rug,Ink,Tile 20x20,Drill bit,Jute rope,Glass lid"
NOTES = [
    *["", "", "", "paid", "n/a", "Call first", "2 of 3 sent", "50% off", "Gate 4, bay 11", "see #108"],
    "Leave the parcel with the porter if nobody answers before 17:30 on the day",
    "Two boxes came damaged, and the carrier has agreed to collect them next week",
]


def records(program: str, count: int = 40) -> list[dict]:
    """The same each time for one program, and different for each."""
    rng, rows = random.Random(program), []
    for serial in rng.sample(range(1000, 1200), count):
        name = f"{rng.choice(GIVEN.split(','))} {rng.choice(FAMILY.split(','))}"
        login = "".join(c for c in unicodedata.normalize("NFKD", name.lower()) if c.isascii() and c != "'")
        cents = rng.choice(
            [rng.randrange(100), 50 * rng.randrange(1, 60), rng.randrange(900_000), -rng.randrange(9999)]
        )
        rows.append(
            {
                "code": f"{rng.choice(['AB', 'IO', 'SL', 'QZ', 'B8'])}-{serial}",
                "name": name,
                "city": rng.choice(["", *CITIES.split(",")]),
                "item": rng.choice(THINGS.split(",")),
                "email": f"{login.replace(' ', rng.choice('._'))}@{rng.choice(['example.org', 'mail.example'])}",
                "bin": f"{rng.choice([rng.randrange(10), rng.randrange(120)]):03}",
                "stock": rng.choice([rng.randrange(10), rng.randrange(10), -rng.randrange(1, 13), rng.randrange(1200)]),
                "price": f"{cents / 100:.2f}",
                "total": f"{cents * rng.randrange(1, 9) / 100:,.2f}",
                "due": date(2020, 1, 1) + timedelta(rng.randrange(1500)),
                "note": rng.choice(NOTES),
                "active": rng.random() < 0.6,
            }
        )
    return rows
