// A stand-in for the entropy network's port types, which this release lacks.
package edn_pkg;
  localparam int ENDPOINT_BUS_WIDTH = 32;
  typedef struct packed {logic edn_req;} edn_req_t;
  typedef struct packed {logic edn_ack, edn_fips; logic [31:0] edn_bus;} edn_rsp_t;
endpackage
