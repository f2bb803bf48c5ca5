"""Settings for LibreOffice."""

from pathlib import Path


def office_profile(folder: Path) -> None:
    """Write the settings of a LibreOffice that shows no greeting."""
    settings = [("Office.Common/Misc", "ShowTipOfTheDay", "false"), ("Office.Common/Misc", "FirstRun", "false")]
    items = "".join(
        f'<item oor:path="/org.openoffice.{path}"><prop oor:name="{key}"><value>{value}</value></prop></item>'
        for path, key, value in [*settings, ("Setup/Product", "ooSetupLastVersion", "99.9")]
    )
    (folder / "user").mkdir(parents=True)
    document = f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
    (folder / "user/registrymodifications.xcu").write_text(document)
