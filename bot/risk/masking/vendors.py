"""The shapes in which vendors issue their tokens."""

_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

# What follows a prefix, and the prefixes that it follows.
PREFIXED = {
    r"[\w-]{43,}+": r"ng[a-z]_",
    r"[\w-]{10,}+": r"""
        xox[a-z][-.](?:xox[a-z]-)? xapp- xwfp- [sr]k_(?:live|test|prod|org)_ AVNS_ npg_ sm_[aps]at_
        FLWSECK(?:_TEST)?-""",
    r"[\w-]{20,}+(?:\.[0-9a-z]{2}\.[0-9a-z]{9}|\.[0-9a-z]{9}\b)?": r"""
        gl(?:pat|oas|dt|rtr?|cbt|ptt|ft|imt|agent|wt|soat|ffct)- GR1348941""",
    r"[\w-]{20,}+={0,2}": r"""
        gh[pousr]_ github_pat_ sk- csk- GOCSPX- hv[sbr]\. dckr_[po]at_ tskey- sq0[a-z]{3}-
        x(?:key|smtp)sib- nvapi- pypi-Ag pcsk_ lsv2_ sb_secret_ AGE-SECRET-KEY- glsa_ sntry[uai]_ HRKU-
        fo1_ fig[dur]_ shippo_(?:test|live)_ PMA[KT]- CFPAT- CCIP(?:AT|RJ)_ CLOJARS_
        NR(?:AK|AA|II|IQ|JS|RA)- sha256~ tvly- tgp_v1_ wandb_v1_ apify_(?:api|proxy)_ vercel_blob_rw_
        s-s4t2 pdl_(?:live|sdbx)_apikey_ APP_USR- secret-(?:live|test)- signkey-(?:prod|test|branch)-
        xa[ap]t- dnkey- xnd_(?:production|development)_ pat-(?:na|eu|ap)\d- sec-c- sy[tr]_ m[ac]t_ zpka_
        tk-us- sgp_ y[0-3]_ tr_(?:dev|prod|stg|pat)_ amzn\.mws\.
        access-(?:sandbox|development|production)- mlsn\. esecret_ BBDC- cf(?:ut|at|k)_ nf[pcoub]_
        vc[piark]_ bk[a-z]{2,3}_ ph[xs]_ api_org_ jina_""",
    r"[A-Za-z0-9]{24,}+": r"""
        hf_ gsk_ r8_ npm_ xai- pplx- do[opr]_v1_ shp(?:at|ss|ca|pa)_ lin_(?:api|oauth)_ ntn_
        sbp_(?:v0_|oauth_)? ico- pn[ub]_ pul- rdme_ rubygems_ sq[upa]_ p8e- rnd_ napi_ fw_ rpa_ xau_ e2b_
        dd[pow]_ rootly_ NF- hc[a-z](?:ik|mk|lk)_ re_[A-Za-z0-9]{8}_ pk_\d{6,10}_ EZ[AT]K AKCp cmVmd AKID
        ATBB API- [xyz]prv""",
    r"[\w-]{30,}+": r"AIza AQVN AKLT 1//0 AQ\.Ab pa- oy2",
    r"[\w=-]{30,}+(?:\.[\w=-]++)*+": r"""
        ya29\. AT[AC]TT3 fio-u- duffel_(?:test|live)_ tfp_ sl\.(?:u\.)? snyk_[us]at\.
        dp\.(?:pt|st|sa|ct|said|scim|audit)\. dp\.st\.[a-z0-9_-]{2,35}\. [sp]k\.eyJ""",
    r"[\w=.-]{29,}[\w=-]": r"pscale_(?:tkn|pw|oauth)_ sc_[A-Za-z0-9]{5,30}\.[A-Za-z0-9]{4,6}\.acc[_-]",
    r"[\w-]{27,}+": r"\d{15,16}\|",
    r"[A-Za-z0-9]{24}(?![\w(])": r"s\.",
    r"[A-Za-z0-9+/]{16,}+={0,2}": r"whsec_",
    r"[\w+/=-]{40,}+": r"""
        ABSK bedrock-api-key- glc_ sntrys_ ops_eyJ eyJrIjoi fm(?:1[ar]|2)_ AQE[a-z] bce-v3/ALTAK-
        Atz[ar]\| 00D[A-Za-z0-9]{12}!""",
    r"[A-Z0-9]{16}(?![A-Za-z0-9])": r"AKIA ASIA ABIA ACCA A3T[A-Z0-9]",
    r"[A-Za-z0-9]{12,}+": r"LTAI rzp_(?:live|test)_",
    r"[0-9a-fA-F]{32,}+(?:-\d)?(?![A-Za-z])": r"""
        dapi dose SK SEC (?:pub)?key- fc- [sp]k_ cs_ live_ test_ 1000\.[0-9a-f]{32}\.
        pat[A-Za-z0-9]{14}\. [012]/\d{13,16}(?:/\d{13,16})?:
        access_token\$(?:production|sandbox)\$[a-z0-9]{16}\$ v1\.0-[0-9a-f]{24}-""",
    r"[A-Za-z0-9]{32}(?![A-Za-z0-9])": r"cio",
    r"[A-Za-z0-9]{38}(?![A-Za-z0-9])": r"4b1d",
    r"[\w-]{56,}+": r"EAA[A-Za-z]",
    r"[\w%]{60,}+": r"A{21}(?=[\w%]{0,20}[B-Zb-z])",
    _UUID: r"(?:api|sdk|mob|ms)-",
    r"[\w-]{16,}+\.[\w-]{16,}+": r"SG\. dt0[a-z]\d\d\. [ps]at\.[\w-]{22}\.",
    r"[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}": r"A3-",
    r"[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]*+){1,3}": r"eyJ",
}
# Tokens whose mark is in their middle or at their end: the mark, and the whole.
MARKED = {
    r"[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27}": r"[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}+",  # Discord
    r"\dQ~": r"[\w~.-]{3}\dQ~[\w~.-]{31,34}",  # Microsoft Entra
    r"JQQJ9": r"[A-Za-z0-9]{52}JQQJ9[A-Za-z0-9]{27,31}+=*+",  # Azure AI and DevOps
    r"\+A[SC]|AzCa|ACDb": r"[A-Za-z0-9+/]{33,76}?(?:\+ASt|\+ACR|\+ASb|AzCa|ACDb)[A-Za-z0-9+/]{5,6}={0,2}",
    r"\.atlasv1\.": r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{50,}+",  # Terraform
    r"[0-9a-f]-us\d": r"[0-9a-f]{32}-us\d{1,2}",  # Mailchimp
    r"_mmk": r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk",  # MaxMind
    r"NRAL": r"[A-Za-z0-9]{36}NRAL",  # New Relic
    r":APA91b": r"[\w-]{11,22}:APA91b[\w-]{100,}+",  # Firebase
    r"[0-9a-f]{32}\.": r"[0-9a-f]{32}\.[A-Za-z0-9]{16}(?![\w.])",  # Zhipu
}
# Addresses that are themselves the credential, up to their secret part.
WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z0-9]+/){1,3}",
    r"discord(?:app)?\.com/api/webhooks/\d+/",
    r"open\.(?:feishu\.cn|larksuite\.com)/open-apis/bot/v2/hook/",
    r"webhook\.office\.com/webhookb2/[\w@-]+/IncomingWebhook/",
)
# Prefixes of long random names that are no secret.
IDENTIFIERS = r"""
    sha\d+ md5 h1 id msg toolu srvtoolu call req resp rs fc ctc run step thread asst file chatcmpl batch
    user org team prj dpl acct cus sub price prod evt pi ch in cs pk phc pub public session trace span
    event task job"""
