-- ARGV[2] token; ARGV[3] user, which is used unless it is ''.
-- Reply: see new_reply.
-- It only applies deadlines, and each of those once.

require_room()
local t
if ARGV[3] ~= '' then
  t = find_by_user(ARGV[3])
else
  t = find(ARGV[2])
end
return finish(answer(new_reply(), t and $FOUND or $MISSING, t))
