// Both switches of a gated domain.
module power_switches_top (
    input  sleep, nsleep, vddin, vssin,
    output vddout, vssout
);
  la_header supply (.sleep(sleep), .vddin(vddin), .vddout(vddout));
  la_footer ground (.nsleep(nsleep), .vssin(vssin), .vssout(vssout));
endmodule
