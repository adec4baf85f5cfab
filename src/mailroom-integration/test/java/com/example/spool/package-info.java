/**
 * A toy kind of topic, which keeps each message as a file in a folder. It shows how to add a kind
 * from outside Mailroom. Start at {@link com.example.spool.SpoolKind}.
 *
 * <p>It is not for production: it never syncs a file to disk, keeps no order, and lists the whole
 * folder for every receive.
 */
package com.example.spool;
