"""Rewrite charts for anydoc, which shows their numbers unformatted and skips scatter plots."""

from xml.etree.ElementTree import Element, SubElement

from search_service.convert.files import number_formats
from search_service.convert.files.package import Package, is_on, namespace


def mend(package: Package, owner: str) -> None:
    for part in package.related(owner, "chart"):
        root = package.xml(part)
        for cache in root.iterfind(".//{*}numCache"):
            values = cache.findall("{*}pt/{*}v")
            texts = number_formats.in_format(
                cache.findtext("{*}formatCode") or "General",
                [value.text or "" for value in values],
                is_on(root.find("{*}date1904")),
            )
            for value, text in zip(values, list(texts), strict=True):
                value.text = text or value.text
        ns = namespace(root)
        for cache in root.findall(f".//*[{ns}pt]"):
            _set_points(cache, _texts(cache.findall(f"{ns}pt")), ns)
        _as_categories(root.findall(f".//{ns}ser[{ns}yVal]"), ns)
        package.replace(part, root)


def _texts(points: list[Element]) -> dict[int, str]:
    return {int(point.get("idx", "0")): point.findtext("{*}v", "") for point in points}


def _set_points(cache: Element, texts: dict[int, str], ns: str) -> None:
    """A chart leaves an empty point out, and anydoc would move the later ones up."""
    cache.clear()
    for at in range(max(texts, default=-1) + 1):
        SubElement(SubElement(cache, f"{ns}pt", idx=str(at)), f"{ns}v").text = texts.get(at)


def _as_categories(all_series: list[Element], ns: str) -> None:
    """Each point of a scatter plot becomes a row, with its x as the category."""
    xs: list[str] = []
    for series in all_series:
        own, ys = (_texts(series.findall(f"{ns}{axis}Val//{ns}pt")) for axis in "xy")
        _set_points(_cache(series, f"{ns}val"), dict(enumerate(ys.values(), len(xs))), ns)
        xs += [own.get(at, str(at + 1)) for at in ys]
    for series in all_series:
        _set_points(_cache(series, f"{ns}cat"), dict(enumerate(xs)), ns)


def _cache(series: Element, tag: str) -> Element:
    ns = namespace(series)
    return SubElement(SubElement(SubElement(series, tag), f"{ns}strRef"), f"{ns}strCache")
