"""What each folder on a server is for: by its special-use flag, or else by its name."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Role = Literal["inbox", "sent", "archive"]

_SENT_NAMES = (
    "sent|sent items|sent messages|sent mail|sent-mail|gesendet|gesendete elemente|gesendete objekte|envoyés|"
    "éléments envoyés|messages envoyés|enviados|elementos enviados|itens enviados|inviata|posta inviata|"
    "verzonden|verzonden items|skickat|sendt|lähetetyt|wysłane|odeslané|"
    "отправленные|已发送|送信済み|보낸편지함|sendt post|已发送邮件"
)
TRASH_NAMES = (
    "trash|bin|deleted|deleted items|deleted messages|papierkorb|gelöscht|gelöschte elemente|corbeille|"
    "papelera|lixeira|cestino|prullenbak|kosz|корзина|已删除|ゴミ箱|"
    "éléments supprimés|elementos eliminados|posta eliminata|verwijderde items|slettet post|borttaget|"
    "удаленные|已删除邮件"
)
_UNWANTED_NAMES = (
    f"{TRASH_NAMES}|"
    "junk|junk e-mail|junk email|junk mail|spam|spamverdacht|bulk|bulk mail|indésirables|"
    "courrier indésirable|correo no deseado|posta indesiderata|спам|垃圾邮件|迷惑メール|"
    "drafts|draft|entwürfe|brouillons|borradores|rascunhos|bozze|concepten|черновики|草稿箱|下書き|"
    "outbox|postausgang|templates|all mail|labels|"
    "other users|shared folders|public folders|#shared|#public|#news"
)
# Exchange lists these beside the mail folders, in the person's language and without a flag.
_CALENDAR_NAMES = "calendar|kalender|calendrier|calendario|calendário|agenda|kalendarz|календарь|日历|予定表"
_CONTACTS_NAMES = (
    "contacts|kontakte|contactos|contatos|contatti|contactpersonen|kontakter|kontaktpersoner|kontakty|"
    "контакты|联系人|連絡先"
)
_GROUPWARE_NAMES = (
    f"{_CALENDAR_NAMES}|{_CONTACTS_NAMES}|"
    "tasks|aufgaben|tâches|tareas|tarefas|attività|taken|opgaver|uppgifter|zadania|задачи|任务|タスク|"
    "notes|notizen|notas|note|notities|noter|anteckningar|notatki|заметки|journal|diario|logboek|"
    "sync issues|synchronisierungsprobleme|problèmes de synchronisation|problemas de sincronización|"
    "boîte d'envoi|bandeja de salida|posta in uscita|postvak uit|udbakke|utkorgen|исходящие|发件箱|"
    "junk-e-mail|ongewenste e-mail|uønsket e-mail|skräppost|нежелательная почта|kladder|utkast|草稿"
)
_UNWANTED_FLAGS = {r"\trash", r"\junk", r"\drafts", r"\all", r"\flagged", r"\important"}


class Listed(NamedTuple):
    name: str
    separator: str
    flags: set[str]


def assign_roles(
    listed: list[Listed], is_gmail: bool, is_exchange: bool = False, not_own: Sequence[str] = ()
) -> dict[str, Role]:
    """Sent folders come first, flagged before named. Any folder where the person files mail is an archive.

    `not_own` holds the prefixes of other people's and of shared folders.
    """
    # A server's greeting can be changed, but few people name mail folders both "Calendar" and "Contacts".
    top_level = {folder.name.lower() for folder in listed}
    has_both = all(top_level.intersection(names.split("|")) for names in (_CALENDAR_NAMES, _CONTACTS_NAMES))
    groupware = _GROUPWARE_NAMES.split("|") if is_exchange or has_both else []
    unwanted = tuple(not_own) + tuple(
        folder.name + (folder.separator or "/")
        for folder in listed
        if folder.flags & _UNWANTED_FLAGS
        or _is_named(folder, _UNWANTED_NAMES)
        or folder.name.lower() in groupware
    )
    usable = [folder for folder in listed if not folder.flags & {r"\noselect", r"\nonexistent"}]
    roles: dict[str, Role] = {folder.name: "sent" for folder in usable if r"\sent" in folder.flags}
    if not (is_gmail and roles):  # there, any other "Sent" is a label
        roles |= {folder.name: "sent" for folder in usable if _is_named(folder, _SENT_NAMES)}
    roles["INBOX"] = "inbox"
    for folder in usable:
        if is_gmail:  # its other folders are labels on the same mails
            wanted = r"\all" in folder.flags
        else:
            wanted = not (folder.name + (folder.separator or "/")).startswith(unwanted)
        if wanted and folder.name.upper() != "INBOX":
            roles.setdefault(folder.name, "archive")
    return roles


def _is_named(folder: Listed, names: str) -> bool:
    return folder.name.lower().removeprefix(f"inbox{folder.separator}") in names.split("|")
