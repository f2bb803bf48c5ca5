"""What a control's words say about it, in English and Chinese."""

import re
from collections.abc import Iterable
from functools import lru_cache

from memw_nb.perception.screen import Screen
from memw_nb.perception.text import is_cjk, plain

DESTRUCTIVE = (
    *("delete", "remove", "erase", "discard", "destroy", "wipe", "purge", "trash", "uninstall", "revoke"),
    *("overwrite", "replace", "don't save", "without saving", "clear all", "factory reset", "shut down"),
    *("recycle bin", "bin", "permanently", "cannot be undone", "can't be undone"),
    *("pay", "buy", "purchase", "place order", "checkout", "transfer", "send", "publish"),
    *("删除", "刪除", "移除", "清除", "清空", "丢弃", "卸载", "格式化", "覆盖", "覆蓋", "替换", "取代", "不保存"),
    *("支付", "付款", "购买", "購買", "下单", "转账", "发送", "發送", "傳送", "发布"),
)
COMMITTING = (
    *("save", "apply", "submit", "install", "create", "duplicate", "clone"),
    *("保存", "儲存", "应用", "提交", "安装", "创建", "克隆"),
)
DECLINING = (
    *("cancel", "close", "dismiss", "later", "no", "not now", "skip", "ignore"),
    *("取消", "关闭", "關閉", "稍后", "稍後", "以后", "跳过", "忽略", "否"),
)
ACKNOWLEDGING = ("ok", "got it", "continue", "确定", "確定", "知道了", "好")
FAILING = ("error", "failed", "failure", "cannot", "could not", "unable", "denied", "错误", "失败", "无法")
DENYING = ("not", "no", "never", "wasn't", "weren't", "couldn't", "can't", "未", "没有")
COPYING, PASTING = ("copy", "cut", "复制", "剪切"), ("paste", "粘贴")
_PARTICIPLES = {"overwritten": "overwrite", "sent": "send", "paid": "pay", "bought": "buy", "transferred": "transfer"}
NEXT = ("next", "load more", "show more", "older", "下一页", "下一頁", "加载更多")
BACKWARD = ("back", "返回")
EVERY = ("all", "every", "each", "所有", "每")
WAITING = ("loading", "please wait", "加载中", "正在加载", "请稍候")


def says(text: str, phrases: Iterable[str]) -> str | None:
    """The first of the phrases that a text holds as whole words: "Pay now" says "pay", and "Payroll" does not."""
    words = _spaced(text)
    return next((p for p in phrases if (p in text if is_cjk(p) else _spaced(p) in words)), None)


def foretells(text: str, phrases: Iterable[str]) -> str | None:
    """Like `says`, but "will be deleted" says "delete" too. "Has been deleted" does not: that is over."""
    participles = re.findall(r"\bbe (?:\w+ly )?(\w+)", text.casefold())
    stems = [stem for word in participles for stem in (_PARTICIPLES.get(word, word[:-1]), word.removesuffix("ed"))]
    return says(" | ".join([text, *stems]), phrases)


@lru_cache(256)
def _spaced(text: str) -> str:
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
