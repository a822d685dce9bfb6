// Receives 8N1 frames, least significant bit first.
module uart_rx
  import uart_pkg::*;
(
    input  logic       clk,
    input  logic       rst_n,
    input  logic       rx,
    output logic [7:0] data,
    output logic       valid,
    output logic       frame_error
);
  state_e state;
  logic [1:0] phase;
  logic [2:0] bit_index;
  logic rx_before;

  wire sample = phase == 2'(ClocksPerBit / 2 - 1);

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      state <= Idle;
      phase <= 0;
      bit_index <= 0;
      rx_before <= 1;
      data <= 0;
      valid <= 0;
      frame_error <= 0;
    end else begin
      rx_before <= rx;
      phase <= state == Idle ? 2'd0 : phase + 2'd1;
      valid <= 0;
      frame_error <= 0;
      case (state)
        Idle: if (rx_before && !rx) state <= Start;
        Start:
        if (sample) begin
          if (rx) state <= Idle;
          else state <= Data;
        end
        Data:
        if (sample) begin
          data <= {rx, data[7:1]};
          bit_index <= bit_index + 1;
          if (bit_index == 7) state <= Stop;
        end
        Stop:
        if (sample) begin
          valid <= 1;
          state <= Idle;
        end
      endcase
    end
  end
endmodule
