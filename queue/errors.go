package queue

import (
	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/store"
)

// Errors of a Service. Match them with errors.Is: the text of the one returned is often more specific.
var (
	ErrInvalid      error = problem.New(problem.InvalidRequest, "the input is not valid")
	ErrRoomNotFound error = store.ErrRoomNotFound
	ErrRoomClosed   error = problem.New(problem.RoomClosed, "the room is closed to newcomers")
	ErrRoomFull     error = problem.New(problem.RoomFull, "the line is at max_waiting, or its store is out of memory; try again later")
	ErrUserRequired error = problem.New(problem.UserRequired, "only a signed-in user can join this room")
	// ErrInviteRequired is for a missing or a bad code where all need one. Elsewhere a bad code is ErrInvalidInvite.
	ErrInviteRequired    error = problem.New(problem.InviteRequired, `only the holder of an invitation code can join this room: send it as {"invite": …}`)
	ErrInvalidInvite     error = problem.New(problem.InvalidInvite, "the invitation code is not valid")
	ErrChallengeRequired error = problem.New(problem.ChallengeRequired, `this room asks for a proof of work: GET its /challenge, solve that, and send {"proof": …}`)
	ErrInvalidProof      error = problem.New(problem.InvalidProof, "the proof of work is not valid")
	ErrRateLimited       error = problem.New(problem.RateLimited, "too many have joined from this address")
	ErrAlreadyPurchased  error = problem.New(problem.AlreadyPurchased, "this user has completed a turn already, and the room allows one each")
	ErrLineNotEmpty      error = store.ErrLineNotEmpty
	ErrMustWait          error = problem.New(problem.MustWait, "the room has no turn to spare")
	ErrTicketNotFound    error = problem.New(problem.TicketNotFound, "the room has no such ticket; one that ended is forgotten after ten minutes")
	ErrNotActive         error = problem.New(problem.NotActive, "the ticket is not active")
	// ErrUnavailable means that the store did not answer. The call may still have been applied, and is safe to repeat.
	ErrUnavailable error = problem.New(problem.Unavailable, "the store is unavailable")
	// ErrOverloaded means that this node shed the call without applying it.
	ErrOverloaded error = problem.New(problem.Overloaded, "this node is overloaded")
)

var errUnreplicated = problem.New(problem.Unavailable, "too few of Redis's replicas answer to keep a place safe; the request may have been applied")
