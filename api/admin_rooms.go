package api

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/store"
	"github.com/usher/usher/queue"
)

func (a *adminRoutes) listRooms(c *gin.Context) error {
	rooms, err := a.queue.Rooms(c.Request.Context())
	if err != nil {
		return err
	}
	c.JSON(http.StatusOK, struct {
		Rooms []queue.Room `json:"rooms"`
	}{rooms})
	return nil
}

func (a *adminRoutes) getRoom(c *gin.Context) error {
	room, err := a.queue.Room(c.Request.Context(), c.Param("room"))
	if err != nil {
		return err
	}
	sendRoom(c, http.StatusOK, &room)
	return nil
}

func (a *adminRoutes) putRoom(c *gin.Context) error {
	return a.editRoom(c, func(room *queue.Room, body []byte) error {
		room.Settings = queue.DefaultSettings()
		return problem.Decode(body, &room.Settings)
	})
}

func (a *adminRoutes) patchRoom(c *gin.Context) error {
	return a.editRoom(c, func(room *queue.Room, body []byte) error {
		if room.Version == "" {
			return store.RoomNotFound(room.Name)
		}
		return patchSettings(&room.Settings, body)
	})
}

func (a *adminRoutes) editRoom(c *gin.Context, edit func(room *queue.Room, body []byte) error) error {
	body, err := problem.Body(c.Writer, c.Request)
	if err != nil {
		return err
	}
	var created bool
	room, err := a.queue.EditRoom(c.Request.Context(), c.Param("room"), func(room *queue.Room) error {
		created = room.Version == ""
		if err := edit(room, body); err != nil {
			return err
		}
		return checkPreconditions(c, room)
	})
	if err != nil {
		return err
	}
	sendRoom(c, createdOrOK(created), &room)
	return nil
}

// patchSettings changes the settings that the body names. A null restores the default.
func patchSettings(settings *queue.Settings, body []byte) error {
	if err := problem.Decode(body, settings); err != nil {
		return err
	}
	var named, defaults map[string]json.RawMessage
	if err := problem.Decode(body, &named); err != nil {
		return err
	}
	if err := convert(queue.DefaultSettings(), &defaults); err != nil {
		return err
	}
	restored := map[string]json.RawMessage{}
	for name, value := range named {
		if string(value) == "null" {
			restored[name] = defaults[strings.ToLower(name)]
		}
	}
	return convert(restored, settings)
}

func convert[From, To any](from From, to *To) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}

func (a *adminRoutes) deleteRoom(c *gin.Context) error {
	room, err := a.queue.Room(c.Request.Context(), c.Param("room"))
	if err == nil {
		err = checkPreconditions(c, &room)
	}
	if err == nil {
		err = a.queue.DeleteRoom(c.Request.Context(), room.Name)
	}
	if err != nil {
		return err
	}
	c.Status(http.StatusNoContent)
	return nil
}

func (a *adminRoutes) clearRoom(c *gin.Context) error {
	if err := a.queue.ClearRoom(c.Request.Context(), c.Param("room")); err != nil {
		return err
	}
	return a.getRoom(c)
}

func sendRoom(c *gin.Context, status int, room *queue.Room) {
	c.Header("ETag", `"`+room.Version+`"`)
	c.JSON(status, room)
}

func checkPreconditions(c *gin.Context, room *queue.Room) error {
	if tags := c.GetHeader("If-Match"); tags != "" && !matches(tags, room.Version) {
		return problem.New(problem.VersionMismatch, "If-Match is not the room's ETag: its settings have changed since you read them")
	}
	if tags := c.GetHeader("If-None-Match"); tags != "" && matches(tags, room.Version) {
		return problem.New(problem.VersionMismatch, "room %s already exists", room.Name)
	}
	return nil
}

// matches also accepts a tag whose quotes a shell has eaten, or that a compressing proxy has marked as weak.
func matches(tags, version string) bool {
	for tag := range strings.SplitSeq(tags, ",") {
		tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
		if version != "" && (tag == "*" || tag == version) {
			return true
		}
	}
	return false
}
