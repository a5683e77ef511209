-- ARGV[2…] tokens.
-- Reply: see new_reply.
-- A second run is another check.

require_room()
local reply = new_reply()
for i = 2, #ARGV do
  local t = find(ARGV[i])
  if t and is_active(t) then
    claim(t)
    extend(t, min(now + room.active_ttl, t.since + room.max_active_ttl))
  elseif t then
    attend(t, false)
  end
  answer(reply, t and $FOUND or $MISSING, t)
end
return finish(reply)
