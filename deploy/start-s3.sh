#!/bin/sh
# Usage: start-s3.sh DIR BUCKET
#
# Starts versitygw on the folder DIR, in which each folder is a bucket.
set -eu
mkdir -p "$1/$2"

# A crash during a completion leaves the parts in a folder named
# ID.ETAG.inprogress, and until it is renamed back to ID the gateway answers that
# completion with success and makes no object.
for interrupted in "$1"/*/.sgwtmp/multipart/*/*.inprogress; do
	[ -d "$interrupted" ] || continue
	original=${interrupted%.*.inprogress}
	rm -rf "$original"
	mv "$interrupted" "$original"
done

exec versitygw posix "$1"
