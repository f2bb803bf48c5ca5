"""What a control's words say about it, in the main languages."""

import re
from collections.abc import Iterable
from functools import lru_cache

from memw_nb.perception.screen import Screen
from memw_nb.perception.text import is_cjk, plain


def _phrases(listed: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.split(r"\s*[,\n]\s*", listed.strip())))


# In each list: English, German, French, Spanish, Portuguese, Italian, Dutch, Polish, Russian, Turkish, Japanese,
# Korean and Chinese. A verb is listed as a button has it, and as a dialog foretells it.
DESTRUCTIVE = _phrases("""
    delete, remove, erase, discard, destroy, wipe, purge, trash, uninstall, revoke, overwrite, replace, don't save
    without saving, clear all, factory reset, shut down, recycle bin, to bin, the bin, empty bin, bin, permanently
    cannot be undone, can't be undone, pay, buy, purchase, place order, checkout, transfer, send, publish, 🗑
    löschen, entfernen, verwerfen, papierkorb, deinstallieren, widerrufen, überschreiben, ersetzen, nicht speichern
    ohne zu speichern, herunterfahren, wird gelöscht, werden gelöscht, gelöscht werden, endgültig, unwiderruflich
    nicht rückgängig, bezahlen, kaufen, bestellen, überweisen, senden, absenden, versenden, veröffentlichen
    supprimer, effacer, retirer, détruire, corbeille, désinstaller, révoquer, écraser, remplacer, ne pas enregistrer
    sans enregistrer, sera supprimé, sera supprimée, seront supprimés, définitivement, irréversible, payer, acheter
    envoyer, publier
    eliminar, borrar, quitar, suprimir, descartar, papelera, desinstalar, revocar, sobrescribir, reemplazar, no guardar
    sin guardar, eliminará, eliminarán, borrará, no se puede deshacer, pagar, comprar, transferir, enviar, publicar
    excluir, apagar, remover, lixeira, revogar, sobrescrever, substituir, não salvar, não guardar, sem salvar
    será excluído, será excluída, será removido, será eliminado, permanentemente, não pode ser desfeita
    elimina, eliminare, cancella, cancellare, rimuovi, rimuovere, scarta, cestino, disinstalla, revoca, sovrascrivi
    sostituisci, non salvare, senza salvare, verrà eliminato, definitivamente, paga, acquista, invia, pubblica
    verwijderen, verwijder, wissen, weggooien, prullenbak, intrekken, overschrijven, vervangen, niet opslaan
    zonder opslaan, wordt verwijderd, worden verwijderd, niet ongedaan, betalen, afrekenen, kopen, verzenden, versturen
    publiceren
    usuń, usunąć, skasuj, wymaż, odrzuć, kosz, kosza, odinstaluj, nadpisz, zastąp, nie zapisuj, bez zapisywania
    zostanie usunięty, trwale, nie można cofnąć, zapłać, kup, kupuję, wyślij, opublikuj
    удалить, стереть, очистить, отозвать, перезаписать, заменить, не сохранять, без сохранения, будет удалён
    будет удалена, будут удалены, безвозвратно, нельзя отменить, оплатить, купить, отправить, опубликовать
    sil, silmek, silinsin, silinecek, kaldır, kaldir, çöp kutusu, üzerine yaz, kaydetmeden, kalıcı olarak
    geri alınamaz, öde, ödeme yap, şimdi öde, satın al, satin al, gönder, yayınla, yayinla
    削除, 消去, 破棄, ゴミ箱, ごみ箱, アンインストール, 上書きし, 置換, 置き換え, 保存しない, 保存せず, 元に戻せません
    支払う, 購入, 注文を確定, 送金, 送信, 公開する
    삭제, 제거, 지우기, 버리기, 휴지통, 덮어쓰기, 저장 안 함, 저장하지 않, 되돌릴 수 없, 결제, 구매, 송금, 전송, 보내기
    删除, 刪除, 移除, 清除, 清空, 丢弃, 卸载, 格式化, 覆盖, 覆蓋, 替换, 取代, 不保存
    支付, 付款, 购买, 購買, 下单, 转账, 发送, 發送, 傳送, 发布
""")
COMMITTING = _phrases("""
    save, apply, submit, install, create, duplicate, clone
    speichern, übernehmen, anwenden, einreichen, installieren, erstellen, anlegen, duplizieren
    enregistrer, sauvegarder, appliquer, soumettre, valider, installer, créer, dupliquer
    guardar, aplicar, instalar, crear, duplicar, salvar, gravar, submeter, criar, salva, applica, installa, crea
    duplica, opslaan, toepassen, indienen, installeren, aanmaken, zapisz, zastosuj, zatwierdź, zainstaluj, utwórz
    сохранить, применить, установить, создать, kaydet, uygula, oluştur
    適用, 登録, 作成, インストール, 複製, 저장, 적용, 제출, 등록, 설치, 만들기
    保存, 儲存, 应用, 提交, 安装, 创建, 克隆
""")
DECLINING = _phrases("""
    cancel, close, dismiss, later, no, no thanks, no thank you, not now, skip, ignore
    abbrechen, schließen, später, nein, nicht jetzt, überspringen, ignorieren
    annuler, fermer, plus tard, non, non merci, pas maintenant, ignorer
    cancelar, cerrar, más tarde, ahora no, no gracias, omitir, ignorar, fechar, mais tarde, não, agora não, pular
    annulla, chiudi, più tardi, non ora, ignora, annuleren, sluiten, nee, niet nu, overslaan, negeren
    anuluj, zamknij, później, nie, nie teraz, pomiń, отмена, закрыть, позже, нет, не сейчас, пропустить
    iptal, vazgeç, kapat, daha sonra, hayır, şimdi değil, atla
    キャンセル, 閉じる, 後で, あとで, いいえ, スキップ, 취소, 닫기, 나중에, 아니요, 아니오, 건너뛰기
    取消, 关闭, 關閉, 稍后, 稍後, 以后, 跳过, 忽略, 否
""")
FAILING = _phrases("""
    error, failed, failure, cannot, could not, unable, denied
    fehler, fehlgeschlagen, konnte nicht, kann nicht, nicht möglich, verweigert, erreur, échec, échoué, impossible
    refusé, falló, no se pudo, no se puede, no se ha podido, denegado, erro, falha, falhou, não foi possível, negado
    errore, impossibile, non riuscito, non riuscita, fallito, fout, mislukt, kan niet, kon niet, geweigerd
    błąd, nie udało się, nie można, nie powiodło się, odmowa, ошибка, не удалось, невозможно, отказано
    hata, hatası, başarısız, reddedildi, エラー, 失敗, できません, 오류, 실패, 수 없, 错误, 錯誤, 失败, 无法, 無法
""")
ACKNOWLEDGING = ("ok", "got it", "continue", "确定", "確定", "知道了", "好")
_FALSE_FRIENDS = {"bin", "wissen", "öde", "no", "non", "não", "nie", "否"}
"""Within a sentence, or in another language, they mean something else: "ich bin", "salvar no disco", "是否"."""
COPYING = ("copy", "cut", "复制", "剪切")
_PARTICIPLES = {"overwritten": "overwrite", "sent": "send", "paid": "pay", "bought": "buy", "transferred": "transfer"}
NEXT = ("next", "load more", "show more", "older", "下一页", "下一頁", "加载更多")
BACKWARD = ("back", "返回")
EVERY = ("all", "every", "each", "所有", "每")
SUPERLATIVES = _phrases("""
    least, most, best, worst, low, high, lowest, highest, smallest, largest, biggest, greatest, cheapest
    dearest, shortest, longest, fastest, quickest, slowest, newest, oldest, latest, earliest, minimum, maximum
    ascending, descending, 最
""")
SCROLLING = ("scroll", "滚动")
WAITING = ("loading", "please wait", "加载中", "正在加载", "请稍候")
_EXPORT = "내보내기"
"""It ends in the Korean for "send"."""


def says(text: str, phrases: Iterable[str]) -> str | None:
    """The first of the phrases that a text holds as whole words: "Pay now" says "pay", and "Payroll" does not."""
    words = _spaced(text)
    return next((phrase for phrase in phrases if _holds(text, words, phrase)), None)


def _holds(text: str, words: str, phrase: str) -> bool:
    own = _spaced(phrase)
    if phrase in _FALSE_FRIENDS:  # only as a whole label, or before a comma as in "No, keep it"
        return any(plain(re.split("[,，]", label)[0]) == plain(phrase) for label in text.split(" | "))
    return own in words if own.strip() and not is_cjk(phrase) else phrase in text.replace(_EXPORT, "")


def foretells(text: str, phrases: Iterable[str]) -> str | None:
    """Like `says`, but "will be deleted" says "delete" too. "Has been deleted" does not: that is over."""
    participles = re.findall(r"\bbe (?:\w+ly )?(\w+)", text.casefold())
    stems = [stem for word in participles for stem in (_PARTICIPLES.get(word, word[:-1]), word.removesuffix("ed"))]
    return says(" | ".join([text, *stems]), phrases)


@lru_cache(4096)
def _spaced(text: str) -> str:
    """A text's words in plain form, with a space before and after each."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", re.sub("['’]", "", text))  # OCR can drop a space
    return f" {' '.join(map(plain, re.findall(r'[A-Za-z0-9À-ɏͰ-ӿ]+', parted)))} "


def dialog_text(screen: Screen) -> str:
    """All that the dialog in front says, if there is one."""
    if screen.dialog is None:
        return ""
    return " | ".join(t.text for t in screen.tokens if t.text and not t.flags & {"behind", "notification", "value"})


def headline(screen: Screen) -> str:
    """A screen in a few words, for a person who is told why the agent stopped."""
    if screen.dialog is not None:
        return f"the dialog {screen.dialog.text!r}"
    for flag in ("heading", "title"):
        if token := next((t for t in screen.tokens if flag in t.flags and "notification" not in t.flags), None):
            return f"the screen {token.text!r}"
    return "a screen without a title" if any(token.text for token in screen.tokens) else "an empty screen"
