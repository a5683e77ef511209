-- ARGV[2] the version to replace, or ''; ARGV[3] the new version; ARGV[4] the new credit cap; then field, value pairs.
-- Reply: 1, or 0 if another version is current.
-- A second run finds its own version, and stops.

local replaces, version, credit_cap = ARGV[2], ARGV[3], ARGV[4] + 0

local current = load_room() and room.version or ''
if current == version then
  return 1
elseif current ~= replaces then
  return 0
end

if room then
  -- Time so far has earned the old rate.
  store_credit(min(credit_now(), credit_cap))
else
  call('HSET', ROOM, 'format', '$FORMAT', 'credit', ARGV[4], 'credit_at', digits(now), 'tick_at', digits(now),
    'resumed_at', '0')
end
call('HSET', ROOM, 'version', version, 'credit_cap', ARGV[4], unpack(ARGV, 5))
return 1
