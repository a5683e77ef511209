-- ARGV[2] the stock; ARGV[3] notes on it.
-- Both are absolute, so a second run adds nothing.

require_room()
call('HSET', ROOM, 'stock', ARGV[2], 'stock_notes', ARGV[3])
return 1
