"""`embedlab store`: listing and removing."""

from collections.abc import Sequence

from rich.filesize import decimal

from embedlab.cli.arguments import check_keys
from embedlab.config.compose import Composer
from embedlab.config.options import Options
from embedlab.config.overrides import Override, prepare
from embedlab.errors import EmbedlabError
from embedlab.store.entries import Store
from embedlab.store.inventory import choose, inventory, is_store, remove
from embedlab.system.files import expand


def run(arguments: Sequence[str]) -> None:
    check_keys("store", arguments, store="FOLDER", remove="NAME,NAME")
    overrides = list(map(Override.parse, arguments))
    place = prepare(override for override in overrides if override.key == "store")
    root = expand(Composer("train", Options()).compose(place).store)
    if not root.is_dir():
        raise EmbedlabError(f"There is no store at {root}: store=FOLDER names another.")
    store = Store(root)
    items = inventory(store)
    names = [name for one in overrides if one.key == "remove" for name in str(one.value).split(",")]
    if names:
        if not is_store(store):
            raise EmbedlabError(f"{root} is no store, so nothing was removed: store=FOLDER names one.")
        items = remove(store, choose(items, names))
    for item in items:
        what = ": ".join(filter(None, (item.name, item.about)))
        print(f"{item.kind:9} {item.key[:8]} {decimal(item.size):>9} {item.date[:10]:10} {what}")
    size = decimal(sum(item.size for item in items))
    total = f"{len(items):,} {'entry' if len(items) == 1 else 'entries'}, {size}"
    print(f"Removed {total}" if names else f"{total}, in {root}")
