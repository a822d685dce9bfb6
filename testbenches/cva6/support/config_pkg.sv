// CVA6 is configured by choosing a package. This one takes macros, so that builds can differ.
package cva6_config_pkg;
  localparam CVA6ConfigXlen = `XLEN, CVA6ConfigFpuEn = `FPU, CVA6ConfigCvxifEn = `CVXIF;
  localparam CVA6ConfigCExtEn = 1, CVA6ConfigAExtEn = 1, CVA6ConfigRenameEn = 0;
  localparam CVA6ConfigF16En = 0, CVA6ConfigF16AltEn = 0, CVA6ConfigF8En = 0, CVA6ConfigFVecEn = 0;
  localparam CVA6ConfigFetchUserEn = 0, CVA6ConfigFetchUserWidth = `XLEN;
  localparam CVA6ConfigDataUserEn = 0, CVA6ConfigDataUserWidth = `XLEN;
endpackage
