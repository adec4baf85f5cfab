"""Serves moto on a free port of the loopback address, and prints its URL.

moto copies a whole DynamoDB table for each action of a transaction, and sorts it for each query.
The two replacements below give the same answers without that work.
"""

import copy
import inspect
import logging
import threading
from unittest.mock import patch

from moto.dynamodb.models import DynamoDBBackend
from moto.dynamodb.models.dynamo_type import DynamoType
from moto.dynamodb.models.table import Table
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

moto_transact = DynamoDBBackend.transact_write_items
moto_query = Table.query


def place_of(table, attributes):
    """Returns the dictionary that holds an item, and the item's key in it."""
    partition = DynamoType(attributes[table.hash_key_attr])
    if table.range_key_attr:
        return table.items[partition], DynamoType(attributes[table.range_key_attr])
    return table.items, partition


def transact(backend, transact_items):
    """Undoes a cancelled transaction by restoring only the items that it names."""
    items, streams = [], []
    for action in (action for entry in transact_items for action in entry.values()):
        try:
            table = backend.get_table(action["TableName"])
            holder, key = place_of(table, action.get("Key") or action["Item"])
            items.append((holder, key, copy.deepcopy(holder.get(key))))
        except Exception:
            continue  # moto reports the missing table or key itself.
        if table.stream_shard:
            streams.append((table.stream_shard.items, len(table.stream_shard.items)))
    try:
        with patch.object(Table, "__deepcopy__", lambda table, memo: table, create=True):
            moto_transact(backend, transact_items)
    except Exception:
        for holder, key, item in items:
            if item is None:
                holder.pop(key, None)
            else:
                holder[key] = item
        for records, length in streams:
            del records[length:]
        raise


def query(table, hash_key, *arguments, **options):
    """Shows moto only the items of the partition that is asked for."""
    call = inspect.signature(moto_query).bind(table, hash_key, *arguments, **options)
    index = next((i for i in table.all_indexes() if i.name == call.arguments.get("index_name")), None)
    keys = [key["AttributeName"] for key in index.schema if key["KeyType"] == "HASH"] if index else []
    name = keys[0] if keys else table.hash_key_attr
    holders = table.items.values() if table.range_key_attr else [table.items]
    found = [
        item
        for holder in holders
        for item in holder.values()
        if item and name in item.attrs and (len(keys) > 1 or item.attrs[name] == hash_key)
    ]
    found.sort(key=lambda item: (item.hash_key, item.range_key) if item.range_key else item.hash_key)
    with patch.object(table, "all_items", lambda: found):
        return moto_query(table, hash_key, *arguments, **options)


DynamoDBBackend.transact_write_items = transact
Table.query = query
moto = DomainDispatcherApplication(create_backend_app)
turn = threading.Lock()


def serve(request, respond):
    """Requests take turns, because moto has no locks. A long poll would hold up all the others."""
    if request.get("HTTP_X_AMZ_TARGET") == "AmazonSQS.ReceiveMessage":
        return moto(request, respond)
    with turn:
        return moto(request, respond)


logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = make_server("127.0.0.1", 0, serve, threaded=True)
print(f"http://127.0.0.1:{server.port}", flush=True)
server.serve_forever()
