-- ARGV[2] a cursor of HSCAN.
-- Reply: code, record, code, record, and last the next cursor.
-- It writes nothing.

require_room()
local cursor, page = unpack(call('HSCAN', INVITES, ARGV[2], 'COUNT', '$INVITE_BATCH'))
table.insert(page, cursor)
return page
