-- ARGV[2] token; ARGV[3] user, which is used unless it is ''.
-- Reply: see reply.lua.
-- It only applies deadlines, and each of those once.

require_room()
local t
if ARGV[3] ~= '' then
  t = find_by_user(ARGV[3])
else
  t = find(ARGV[2])
end
answer(1, t, t and position(t))
return finish_reply()
