"""Serve a web program full of made-up records on 127.0.0.1: servers.py PROGRAM PORT, in an empty folder."""

import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from types import ModuleType

from records import CITIES, records


def database(rows, path="shop.db"):
    tables = {"orders": "code name city stock total due note", "parts": "item bin stock price email"}
    with closing(sqlite3.connect(path)) as db, db:
        for table, names in tables.items():
            names = names.split()
            columns = ", ".join(f"{name} {'integer' if name == 'stock' else 'text'}" for name in names)
            db.execute(f"create table {table} (id integer primary key, {columns})")
            values = [[str(row[name]) for name in names] for row in rows]
            db.executemany(f"insert into {table} values (null{', ?' * len(names)})", values)
    return str(path)


def datasette(rows, port):
    from datasette.cli import cli

    cli([database(rows), "-p", port, "--setting", "suggest_facets", "off"])


def sqlite_web(rows, port):
    from sqlite_web.sqlite_web import main

    sys.argv[1:] = [database(rows), "-p", port, "--no-browser"]
    main()


def fava(rows, port):
    lines = ['option "title" "Workshop"', 'option "operating_currency" "EUR"', 'option "render_commas" "TRUE"']
    lines += [f"2019-01-01 open {account}" for account in ("Assets:Bank", "Expenses:Stock")]
    for row in rows:
        lines += [
            f'{row["due"]} * "{row["name"]}" "{row["note"] or row["item"]}"',
            *(f'  {key}: "{row[key]}"' for key in ("code", "bin", "email", "city")),
            f"  stock: {row['stock']}\n  Expenses:Stock {row['price']} EUR\n  Assets:Bank",
        ]
    lines += [f'{row["due"]} event "{row["item"][:3]}" "{row["name"]}, {row["code"]}"' for row in rows[:9]]
    Path("books.beancount").write_text("\n".join(lines) + "\n", "utf-8")
    from fava.cli import main

    main(["books.beancount", "-H", "127.0.0.1", "-p", port])


def flask_admin(rows, port):
    from flask import Flask
    from flask_admin import Admin
    from flask_admin.contrib.sqla import ModelView
    from flask_babel import Babel
    from flask_sqlalchemy import SQLAlchemy

    app = Flask("depot")
    app.config.update(SQLALCHEMY_DATABASE_URI=f"sqlite:///{Path.cwd()}/depot.db", SECRET_KEY="photograph")
    Babel(app)
    db, admin = SQLAlchemy(app), Admin(app, name="Depot")
    types = {"stock": db.Integer, "due": db.Date, "active": db.Boolean}
    tables = {"Shipment": "code name city stock total due note", "Supplier": "name active email bin item price"}
    with app.app_context():
        for table, names in tables.items():
            columns = {name: db.Column(types.get(name, db.String(99))) for name in names.split()}
            model = type(table, (db.Model,), {"id": db.Column(db.Integer, primary_key=True), **columns})
            db.create_all()
            db.session.add_all(model(**{name: row[name] for name in columns}) for row in rows)
            db.session.commit()
            options = {"column_searchable_list": ["name"], "column_filters": [*columns], "can_export": True}
            admin.add_view(type("View", (ModelView,), options)(model, db))
    app.run("127.0.0.1", int(port))


def logged_in(respond):
    """Django middleware that makes every visitor the one user."""
    from django.contrib.auth.models import User

    def handle(request):
        request.user = User.objects.get()
        return respond(request)

    return handle


def django_site(rows, port, apps, register):
    """`register` is given two models, each with the columns to list, and returns the site's URL pattern."""
    import django
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection, models

    shop = sys.modules["shop"] = ModuleType("shop")
    shop.__path__ = [str(Path.cwd())]
    contrib = [f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions", "messages", "staticfiles")]
    context = ["django.template.context_processors.request", f"{contrib[0]}.context_processors.auth",
               f"{contrib[3]}.context_processors.messages"]  # fmt: skip
    settings.configure(
        DEBUG=True,
        SECRET_KEY="photograph",
        ROOT_URLCONF="shop",
        STATIC_URL="/static/",
        WAGTAIL_SITE_NAME="Shop",
        WAGTAIL_GRAVATAR_PROVIDER_URL=None,
        WAGTAIL_ENABLE_UPDATE_CHECK=False,
        INSTALLED_APPS=["shop", *apps, *contrib],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.db"}},
        MIDDLEWARE=[f"{contrib[2]}.middleware.SessionMiddleware", "django.middleware.csrf.CsrfViewMiddleware",
                    f"{contrib[3]}.middleware.MessageMiddleware", "__main__.logged_in"],
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True,
                    "OPTIONS": {"context_processors": context}}],
    )  # fmt: skip
    django.setup()
    call_command("migrate", skip_checks=True)
    django.apps.apps.get_model("auth.User").objects.create_superuser("admin")
    listed = {}
    for table, names in {
        "Order": "code name city stock total due note",
        "Product": "item active bin price email",
    }.items():
        fields = {name: models.CharField(max_length=99, blank=name == "note") for name in rows[0]}
        fields |= {"stock": models.IntegerField(), "due": models.DateField(), "active": models.BooleanField()}
        fields["city"] = models.CharField(max_length=99, blank=True, choices=[(c, c) for c in CITIES.split(",")])
        names = names.split()
        own = {"__module__": "shop", "__str__": lambda self, key=names[0]: getattr(self, key)}
        model = type(table, (models.Model,), {name: fields[name] for name in names} | own)
        with connection.schema_editor() as editor:
            editor.create_model(model)
        model.objects.bulk_create(model(**{name: row[name] for name in names}) for row in rows)
        listed[model] = names
    shop.urlpatterns = [register(listed)]
    call_command("runserver", f"127.0.0.1:{port}", use_reloader=False, skip_checks=True)


def django_admin(rows, port):
    def register(listed):
        from django.contrib import admin
        from django.urls import path

        for model, names in listed.items():
            filters = ["active"] if "active" in names else []
            admin.site.register(model, list_display=names, search_fields=names[:1], list_filter=filters)
        return path("admin/", admin.site.urls)

    django_site(rows, port, ["django.contrib.admin"], register)


def wagtail(rows, port):
    def register(listed):
        from django.urls import include, path
        from wagtail.snippets.models import register_snippet
        from wagtail.snippets.views.snippets import SnippetViewSet

        for model, names in listed.items():
            options = {"model": model, "list_display": names, "add_to_admin_menu": True, "list_export": names}
            register_snippet(type("Views", (SnippetViewSet,), options))
        return path("admin/", include("wagtail.admin.urls"))

    apps = [f"wagtail.{app}" for app in ("snippets", "users", "documents", "images", "search", "admin")]
    django_site(rows, port, [*apps, "wagtail", "taggit"], register)


def tiddlywiki(rows, port):
    tiddlers = [{"title": row["code"], "tags": "Order"} | {key: str(row[key]) for key in row} for row in rows]
    tables = {
        "Orders": "code name city stock total due",
        "Parts": "item bin stock price email",
        "Notes": "code price note",
    }
    for title, names in tables.items():
        lines = [[f"!{name.title()}" for name in names.split()]]
        lines += [[str(row[name]) or " " for name in names.split()] for row in rows]
        tiddlers.append({"title": title, "text": "".join(f"|{'|'.join(line)}|\n" for line in lines)})
    Path("tiddlers").mkdir()
    Path("tiddlers/shop.json").write_text(json.dumps(tiddlers))
    Path("tiddlywiki.info").write_text(json.dumps({"themes": ["tiddlywiki/vanilla", "tiddlywiki/snowwhite"]}))
    os.execvp("tiddlywiki", ["tiddlywiki", ".", "--listen", "host=127.0.0.1", f"port={port}"])


def node_red(rows, port):
    nodes = [{"id": "flow", "type": "tab", "label": "Orders"}]
    for i, sort in enumerate(["debug", "csv", "trigger", "range", "batch", "split", "sort", "delay"]):
        nodes.append({"id": sort, "type": sort, "name": rows[i]["item"], "z": "flow", "x": 140, "y": 40 + 50 * i})
    Path("flows.json").write_text(json.dumps(nodes))
    settings = {"uiHost": "127.0.0.1", "editorTheme": {"tours": False, "palette": {"catalogues": []}}}
    settings["telemetry"] = {"enabled": False, "updateNotification": False}
    Path("settings.js").write_text(f"module.exports = {json.dumps(settings)}")
    os.execvp("node-red", ["node-red", "-u", ".", "-p", port, "-s", str(Path.cwd() / "settings.js"), "flows.json"])


if __name__ == "__main__":
    program, port = sys.argv[1:]
    globals()[program.replace("-", "_")](records(program), port)
