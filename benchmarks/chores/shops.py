"""Serve a web program with an empty table of items on 127.0.0.1: shops.py PROGRAM PORT, in an empty folder."""

import sys
from pathlib import Path

KINDS = ["Tools", "Lighting", "Textiles", "Storage"]
CHOICES = [(kind, kind) for kind in KINDS]
PAGE = 50
"""Rows to a page: the longest list must be scrolled, but not paged."""


def flask_admin(port):
    from flask import Flask
    from flask_admin import Admin
    from flask_admin.contrib.sqla import ModelView
    from flask_babel import Babel
    from flask_sqlalchemy import SQLAlchemy

    app = Flask("shop")
    app.config.update(SQLALCHEMY_DATABASE_URI=f"sqlite:///{Path.cwd()}/site.db", SECRET_KEY="chores")
    Babel(app)
    db = SQLAlchemy(app)

    class Item(db.Model):
        __tablename__ = "shop_item"
        id = db.Column(db.Integer, primary_key=True)
        name, kind, price = (db.Column(db.String(99), nullable=False) for _ in range(3))

    class View(ModelView):
        page_size, form_choices = PAGE, {"kind": CHOICES}

    with app.app_context():
        db.create_all()
    Admin(app, name="Shop").add_view(View(Item, db))
    app.run("127.0.0.1", int(port))


def wagtail(port):
    def register(_):
        from django.contrib.contenttypes.models import ContentType
        from django.db import connection, models
        from django.urls import include, path
        from wagtail.snippets.models import register_snippet
        from wagtail.snippets.views.snippets import SnippetViewSet

        class Item(models.Model):
            __module__ = "shop"
            name = models.CharField(max_length=99)
            kind = models.CharField(max_length=99, choices=CHOICES)
            price = models.CharField(max_length=99)

            def __str__(self):
                return self.name

        class Views(SnippetViewSet):
            model, list_display, ordering = Item, ("name", "kind", "price"), "id"
            add_to_admin_menu, list_per_page = True, PAGE

        with connection.schema_editor() as editor:
            editor.create_model(Item)
        ContentType.objects.get_for_model(Item)  # Django caches its id, so every copy of the database must hold it
        register_snippet(Views)
        return path("admin/", include("wagtail.admin.urls"))

    apps = [f"wagtail.{app}" for app in ("snippets", "users", "documents", "images", "search", "admin")]
    django_site(records("wagtail", 1), port, [*apps, "wagtail", "taggit"], register)


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1] / "photograph"))
    from servers import django_site, logged_in, records  # noqa: F401 (Django looks for logged_in here)

    globals()[sys.argv[1].replace("-", "_")](sys.argv[2])
