"""What the windows are made of. Each part is named as "module:Class" and imported when it is first shown."""

import importlib
from typing import Any

PAGES = {
    # title: (icon, class made with `ui`)
    "Waiting": ("waiting", "pages.waiting:WaitingPage"),
    "Today": ("today", "pages.today:TodayPage"),
    "Mail": ("mail", "pages.mail:MailPage"),
    "Bills": ("payment", "pages.bills:BillsPage"),
    "Summary": ("file", "pages.summary:SummaryPage"),
    "Scratchpad": ("tool", "pages.scratchpad:ScratchpadPage"),
    "Backups": ("backup", "pages.backups:BackupsPage"),
    "Activity": ("activity", "pages.activity:ActivityPage"),
    "Insights": ("insights", "pages.insights:InsightsPage"),
    "Settings": ("settings", "pages.settings:SettingsPage"),
}
DEMO_PAGES = {"Arrivals": ("sent", "pages.arrivals:ArrivalsPage")}

SETTINGS = {
    "Accounts": "settings.mail_accounts:AccountSettings",
    "Banks": "settings.banks:BankSettings",
    "Folders": "settings.folders:FolderSettings",
    "Guidelines": "settings.knowledge:KnowledgeSettings",
    "Rules": "settings.rules:RuleSettings",
    "Oversight": "settings.oversight:OversightSettings",
    "Tools": "settings.tools:ToolSettings",
    "Shortcut": "ask.settings:ShortcutSettings",
    "Model": "settings.model:ModelSettings",
    "General": "settings.general:GeneralSettings",
}

SOURCES = {
    # the `type` of an item's source: class made with `ui` and the source
    "mail": "review.source:MailSource",
    "bill": "review.bill_source:BillSource",
}

OUTCOMES = {
    # a kind of action: class made with `ui` and the Review, shown once such an action has ended
    "payment": "review.hand_off:HandOff",
    "tool": "review.tool_result:ToolResult",
}

REVEALED_ON = {
    # the `type` of a source: the page whose `reveal` shows it, and the source's entry that it takes
    "mail": ("Mail", "key"),
    "bill": ("Bills", "id"),
    "run": ("Scratchpad", "id"),
}

ASK_WINDOW = "ask.window:AskWindow"


def make(part: str, *args: object) -> Any:
    module, name = part.split(":")
    return getattr(importlib.import_module(f"desktop_app.{module}"), name)(*args)
