package uart_pkg;
  localparam int ClocksPerBit = 4;

  typedef enum logic [1:0] {
    Idle,
    Start,
    Data,
    Stop
  } state_e;
endpackage
