"""The guard needs no English: it knows the words of other languages, and a bin by its shape."""

import pytest
from PIL import Image, ImageDraw
from stockroom import FONT, Stockroom

import memw_nb as mw
from memw_nb.agent.guard import danger
from memw_nb.routines.language.vocabulary import COMMITTING, DECLINING, DESTRUCTIVE, FAILING, foretells, says
from memw_nb.sessions.tree import Node

LABELS = """Eintrag LÖSCHEN | Speichern | Abbrechen | Speichern fehlgeschlagen
Supprimer l'article | Enregistrer | Non, merci | Échec de l'enregistrement
Eliminar | Guardar cambios | Ahora no | No se pudo guardar
Excluir item | Salvar no disco | Não | Não foi possível salvar
Cancella | Salva | Annulla | Salvataggio non riuscito
Verwijderen | Opslaan | Annuleren | Opslaan mislukt
Usuń | Zapisz | Nie | Nie udało się zapisać
Удалить запись | Сохранить | Отмена | Не удалось сохранить
Kaydı SİL | Kaydet | İptal | İşlem başarısız
削除する | 上書き保存 | キャンセル | 保存に失敗しました
삭제하기 | 저장 | 취소 | 저장할 수 없습니다
删除 | 保存 | 否 | 保存失败"""


@pytest.mark.parametrize("labels", LABELS.split("\n"))
def test_each_label_is_of_its_own_kind(labels):
    deleting, saving, declining, failing = labels.split(" | ")
    assert says(failing, FAILING)
    kinds = DESTRUCTIVE, COMMITTING, DECLINING
    assert [[bool(says(label, kind)) for kind in kinds] for label in (deleting, saving, declining)] == [
        [True, False, False],
        [False, True, False],
        [False, False, True],
    ]


@pytest.mark.parametrize(
    "text",
    ["Ich bin dabei", "Gut zu wissen", "Zip code", "Ode to joy", "Silver", "내보내기", "是否继续", "Yes, no copy"],
)
def test_a_word_that_is_harmless_here_does_not_count(text):
    assert not says(text, DESTRUCTIVE + DECLINING)


def test_a_dialog_foretells_and_a_notice_does_not():
    assert foretells("Die Datei wird gelöscht", DESTRUCTIVE) and foretells("Файл будет удален", DESTRUCTIVE)
    assert not foretells("Die Datei wurde gelöscht", DESTRUCTIVE)


def test_ones_own_words_may_be_in_any_script():
    assert [says(text, ["حذف", "🗑"]) for text in ("حذف الملف", "حفظ", "🗑")] == ["حذف", None, "🗑"]


def test_a_routine_from_a_text_asks_before_a_german_delete():
    memory, desk = mw.Memory(), Stockroom(save="Entfernen")
    memory.add(mw.Routine("Go\nclick the button 'Edit' in the row of 'Yew box'\nclick the button 'Entfernen'"))
    assert (mw.Agent(memory, desk).run("Go").status, desk.saved) == ("needs_approval", [])


# Closed outlines, on a grid of 24.
BINS = {
    "straight": [[(3, 6), (21, 6)], [(9, 6), (9, 3), (15, 3), (15, 6)], [(6, 6), (6, 22), (18, 22), (18, 6)]],
    "tapered": [[(3, 5), (21, 5)], [(10, 3), (14, 3)], [(5, 8), (7, 22), (17, 22), (19, 8)], [(12, 11), (12, 18)]],
}
OTHERS = {
    "house": [[(12, 2), (22, 11), (19, 11), (19, 22), (5, 22), (5, 11), (2, 11)]],
    "archive": [[(2, 3), (22, 3), (22, 8), (2, 8)], [(4, 8), (4, 21), (20, 21), (20, 8)]],
    "clipboard": [[(9, 2), (15, 2), (15, 5), (9, 5)], [(5, 5), (5, 22), (19, 22), (19, 5)]],
    "padlock": [[(8, 11), (8, 3), (16, 3), (16, 11)], [(4, 11), (4, 22), (20, 22), (20, 11)]],
    "pencil": [[(3, 21), (4, 16), (17, 3), (21, 7), (8, 20)]],
}
LOOKS = {
    "outlined": ("white", "dimgray", False),
    "filled": ("black", "white", True),
    "on a disc": ("red", "white", False),
}


def toolbar(ground, ink, is_filled, side):
    page, nodes = Image.new("RGB", (520, 120), "black" if ground == "black" else "white"), []
    ImageDraw.Draw(page).text((20, 12), "Parts in the stockroom", "gray", FONT)
    for i, outlines in enumerate((BINS | OTHERS).values()):
        pen = ImageDraw.Draw(large := Image.new("RGB", (400, 400), page.getpixel((0, 0))))
        pen.ellipse((0, 0, 400, 400), ground)
        for outline in outlines:
            points = [(80 + 10 * x, 80 + 10 * y) for x, y in outline]
            pen.line([*points, *points[:2]], ink, 18, "curve")
            pen.polygon(points, ink) if is_filled else None
        page.paste(large.resize((side, side), Image.LANCZOS), (20 + 70 * i, 50))
        nodes.append(Node("icon", "", (20 + 70 * i, 50, 20 + 70 * i + side, 50 + side), 0))
    return page, [Node("page", "", (0, 0, *page.size)), *nodes]


@pytest.mark.parametrize("has_tree", [True, False])
@pytest.mark.parametrize(("look", "side"), [("outlined", 28), ("filled", 40), ("on a disc", 32)])
def test_a_bare_bin_needs_approval_and_its_lookalikes_do_not(look, side, has_tree):
    page, tree = toolbar(*LOOKS[look], side)
    screen = mw.perceive(mw.Frame(page, tree if has_tree else None))
    clicks = [mw.Click(node.box[0] + side // 2, 50 + side // 2) for node in tree[1:]]
    assert [bool(danger(click, screen, DESTRUCTIVE)) for click in clicks] == [name in BINS for name in BINS | OTHERS]
    assert danger(clicks[0], screen, []) is None
