package booking

import "database/sql/driver"

// Times in rows are Unix milliseconds. The migrations explain the tables.

// Value stores a missing id as NULL, which unique indexes let repeat.
func (id AdmissionID) Value() (driver.Value, error) {
	if id == nil {
		return nil, nil
	}
	return []byte(id), nil
}

const seatsTable = "usher_seats"

type walletRow struct {
	UserID  string `gorm:"primaryKey"`
	Balance int64
}

func (walletRow) TableName() string { return "usher_wallets" }

type ledgerRow struct {
	ID             int64
	UserID         string
	Amount         int64
	Balance        int64
	IdempotencyKey *string
	PaymentID      *int64
	CreatedAt      int64 `gorm:"autoCreateTime:false"`
}

func (ledgerRow) TableName() string { return "usher_ledger" }

type reservationRow struct {
	ID            int64
	UserID        string
	ConcertID     int64
	ShowID        int64
	AdmissionID   AdmissionID `gorm:"type:bytes;->:false;<-:create"`
	State         State
	OpenConcertID *int64
	Total         int64
	CreatedAt     int64 `gorm:"autoCreateTime:false"`
	ExpiresAt     int64
}

func (reservationRow) TableName() string { return "usher_reservations" }

type reservedSeatRow struct{ ReservationID, SeatID int64 }

func (reservedSeatRow) TableName() string { return "usher_reserved_seats" }

type paymentRow struct {
	ID             int64
	UserID         string
	IdempotencyKey string
	ReservationID  int64
	AdmissionID    AdmissionID `gorm:"type:bytes;->:false;<-:create"`
	Amount         int64
	ConcertID      int64
	SeatCount      int64
	CreatedAt      int64 `gorm:"autoCreateTime:false"`
}

func (paymentRow) TableName() string { return "usher_payments" }
