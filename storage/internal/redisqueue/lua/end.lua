-- ARGV[2] token; ARGV[3] reason; ARGV[4] '1' to spare a ticket that is in line.
-- Reply: see reply.lua.
-- A second run finds the ticket ended.

require_room()
local t, reason = find(ARGV[2]), ARGV[3] + 0
if is_live(t) and (is_active(t) or ARGV[4] ~= '1') then
  end_ticket(t, reason, now)
  admit()
end
answer(1, t)
return finish_reply()
